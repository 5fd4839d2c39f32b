"""Stopping on request."""

import signal
import threading

# The kernel may give a signal to any thread, but only the main one runs handlers, and it is not woken for that.
WAKE_SECONDS = 0.5


def set_on_signal(stopping: threading.Event) -> None:
    """Have SIGTERM and SIGINT set an event. The main thread must wait for it in spells of `WAKE_SECONDS`."""
    for stop_signal in (signal.SIGTERM, signal.SIGINT):
        # In a thread, since the handler may have interrupted the holder of the event's lock.
        signal.signal(stop_signal, lambda *_: threading.Thread(target=stopping.set).start())
