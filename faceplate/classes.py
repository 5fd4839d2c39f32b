"""One name for each class, however its sources spell it."""

import re
import unicodedata

BUILT_IN = ("socket", "switch", "thermostat", "extinguisher", "exit_sign", "smoke_detector", "radiator")


def class_key(name: str) -> str:
    """Make "Exit sign", "exit-sign" and "EXIT_SIGN" equal."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", _printable(name)).casefold())


class Spellings:
    """Spells a class as the built-in one, or else as it was first seen."""

    def __init__(self) -> None:
        self._known = {name: name for name in BUILT_IN}

    def __call__(self, name: str) -> str:
        return self._known.setdefault(class_key(name), unicodedata.normalize("NFC", _printable(name)))


def _printable(name: str) -> str:
    return re.sub(r"[\0-\x1f\x7f-\x9f]+", " ", name).strip()
