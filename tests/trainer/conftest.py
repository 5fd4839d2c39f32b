import torch

torch.set_num_threads(1)  # Its threads spin as they wait, which is slow beside the services of other tests.
