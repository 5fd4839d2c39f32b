"""A service as the child of a command: `python -m faceplate.serving.child SERVICE ADDRESS`.

Its settings are the first line of standard input, and it stops when that closes, as it does however the parent
ends. It writes one line to standard output: empty once it is serving, or the reason why it cannot.
"""

import gc
import json
import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from faceplate.errors import FaceplateError
from faceplate.serving.host import Host
from faceplate.serving.server import serve
from faceplate.settings import Settings


def main(service: str, address: str) -> None:
    settings = Settings(**json.loads(sys.stdin.readline()))
    parent = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What libraries print must not reach the parent's pipe.

    orphaned = threading.Event()

    def started(host: Host) -> None:
        print(file=parent, flush=True)
        threading.Thread(target=_stop_with_parent, args=(host, orphaned), daemon=True).start()

    try:
        serve(service, address, settings, started)
    except FaceplateError as error:
        print(error, file=parent, flush=True)
    # While the parent lives, its folder must stay, or another user could make one in its place.
    if orphaned.is_set() and address.startswith("unix:"):
        with suppress(OSError):  # The last one out removes it.
            Path(address.removeprefix("unix:")).parent.rmdir()


def _stop_with_parent(host: Host, orphaned: threading.Event) -> None:
    os.read(0, 1)
    orphaned.set()
    host.stopping.set()
    time.sleep(host.settings.shutdown_seconds + 3)
    os._exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
    gc.freeze()  # Collecting every module on the way out would keep the command waiting.
