"""Feeds a dataset to a plain PyTorch DataLoader: python examples/dataloader.py DATASET"""

import sys

import torch
from torchvision.io import decode_jpeg

import faceplate


class Stream(torch.utils.data.IterableDataset):
    def __iter__(self):
        me = torch.utils.data.get_worker_info()
        with faceplate.Client() as client:
            for batch in client.batches(sys.argv[1], "train", seed=0, worker=me.id, workers=me.num_workers):
                pictures = [decode_jpeg(torch.frombuffer(bytearray(e.jpeg), dtype=torch.uint8)) for e in batch.examples]
                yield pictures, [example.sample for example in batch.examples]


if __name__ == "__main__":
    for pictures, samples in torch.utils.data.DataLoader(Stream(), batch_size=None, num_workers=2):
        print(len(pictures), "pictures, with", sum(len(sample.annotations) for sample in samples), "boxes")
