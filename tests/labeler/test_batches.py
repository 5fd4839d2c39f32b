import subprocess
import sys
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceplate.errors import Corrupt, InvalidInput
from faceplate_labeler.batches import share_of
from tests.labeler.sources import boxes_of, encoded, photo, photo_set, scene
from tests.processes import environment


@pytest.fixture(scope="module")
def eleven(imported):
    return imported(photo_set(range(11))).name


def sources(batches):
    return [example.sample.source for batch in batches for example in batch.examples]


def test_batches_carry_pictures_boxes_and_classes(client, eleven):
    batches = list(client.batches(eleven, batch_size=4))
    assert [len(batch.examples) for batch in batches] == [4, 4, 3]
    example = batches[2].examples[2]
    assert (example.sample.source, example.jpeg) == ("9.jpg", photo(9))
    assert (boxes_of(example.sample), example.sample.labelled_classes) == ([("socket", 20, 10, 60, 70)], ["socket"])


def test_a_batch_may_be_bounded_in_bytes(client, eleven):
    batches = list(client.batches(eleven, max_batch_bytes=3 * len(photo(0))))
    assert len(sources(batches)) == 11
    assert all(sum(len(example.jpeg) for example in batch.examples) <= 3 * len(photo(0)) for batch in batches)


def test_seed_0_shuffles_repeatably_like_any_other(client, eleven):
    plain, zero, again, one = (sources(client.batches(eleven, seed=seed)) for seed in (None, 0, 0, 1))
    assert zero == again
    assert sorted(zero) == sorted(one) == plain
    assert len({tuple(plain), tuple(zero), tuple(one)}) == 3


def test_ranks_and_workers_get_equal_shares_that_cover_the_set_once(client, eleven):
    shares = [
        next(client.batches(eleven, seed=3, rank=rank, ranks=2, worker=worker, workers=2)).examples
        for rank in (0, 1)
        for worker in (0, 1)
    ]
    assert [len(share) for share in shares] == [3] * 4
    served = [example.sample.source for share in shares for example in share if not example.padding]
    assert sorted(served) == sources(client.batches(eleven))


@given(st.integers(0, 50), st.integers(1, 70), st.none() | st.integers(0, 2**64 - 1))
def test_shares_are_equal_however_few_the_samples(count, shares, seed):
    parts = [share_of(count, seed, share, shares).tolist() for share in range(shares)]
    assert {len(part) for part in parts} == {-(-count // shares)}
    assert sorted(number for part in parts for number in part if number < count) == list(range(count))


def test_a_cursor_resumes_its_own_pass_and_no_other(client, eleven):
    first, *rest = client.batches(eleven, batch_size=4, seed=5)
    assert sources(client.batches(eleven, batch_size=2, seed=5, cursor=first.cursor)) == sources(rest)
    assert not list(client.batches(eleven, seed=5, cursor=rest[-1].cursor))
    with pytest.raises(InvalidInput, match="same name, split, seed and share"):
        list(client.batches(eleven, seed=6, cursor=first.cursor))


def test_the_labeler_reads_no_further_ahead_than_a_slow_client_allows(client, imported, store_folder):
    big = encoded(scene(0, (2000, 1500)), quality=100, subsampling=0)
    name = imported({f"{number:02}.jpg": big for number in range(70)} | {"last.jpg": photo()}, background=True).name
    *_, last = client.samples(name)
    batches = client.batches(name, batch_size=1)
    next(batches)
    time.sleep(1)
    (store_folder / last.image).write_bytes(b"damaged")  # This is noticed only if it has not been read yet.
    with pytest.raises(Corrupt, match="damaged"):
        list(batches)


def test_only_pictures_can_be_fetched(client, eleven):
    for key in (f"items/{eleven}/claim.json", f"datasets/../files/{'0' * 64}.jpg"):
        with pytest.raises(InvalidInput, match="does not name a picture"):
            client.picture(key)


def test_the_example_feeds_a_pytorch_dataloader(client, labeler, eleven, name):
    client.dataset(name, [eleven])
    example = Path(__file__).parents[2] / "examples" / "dataloader.py"
    done = subprocess.run(
        [sys.executable, example, name], env=environment(labeler=labeler.address), capture_output=True, text=True
    )
    assert sorted(done.stdout.splitlines()) == ["6 pictures, with 6 boxes"] * 2, done.stderr
