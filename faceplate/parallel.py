"""Runs a function over a long series on threads, in flat memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
ResultT = TypeVar("ResultT")


def map_ahead(function: Callable[[T], ResultT], values: Iterable[T], threads: int) -> Iterator[ResultT]:
    """Like `map`, but working a few values ahead of the reader. `Executor.map` would take them all at once."""
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[ResultT]] = deque()
        for value in values:
            running.append(pool.submit(function, value))
            if len(running) >= 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
