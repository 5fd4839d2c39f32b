"""Shares the machine among calls."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager


class Turns:
    """A semaphore that serves in order of arrival. Python's own lets a busy stream go straight back in."""

    def __init__(self, at_once: int) -> None:
        self._at_once = at_once
        self._queue: deque[threading.Event] = deque()
        self._lock = threading.Lock()
        self.active = 0

    @contextmanager
    def take(self) -> Iterator[None]:
        admitted = threading.Event()
        with self._lock:
            self._queue.append(admitted)
            self._admit()
        admitted.wait()
        try:
            yield
        finally:
            with self._lock:
                self.active -= 1
                self._admit()

    def _admit(self) -> None:
        if self._queue and self.active < self._at_once:
            self.active += 1
            self._queue.popleft().set()
