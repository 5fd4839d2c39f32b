"""What is known of a class before any file is read: the words for it, its size and its shape."""

import re
from dataclasses import dataclass
from typing import Literal

from faceplate_renderer.shapes import Span


@dataclass(frozen=True)
class Kind:
    """The ranges bound the three sides of its bounding box, whichever way it lies."""

    longest_m: Span = (0.03, 2.5)
    middle_m: Span = (0, 2.5)
    thickest_m: float = 2.5
    usual_m: tuple[float, float, float] | None = None
    """Width, height and depth."""
    shape: Literal["plate", "panel", "bottle", "any"] = "any"
    """A plate may have a back box in the wall, a panel is flat and stands off it, and a bottle is tall."""
    mount: str = ""


_PLATE = Kind((0.05, 0.45), (0.045, 0.16), 0.12, (0.07, 0.115, 0.008), "plate", "wall")
KINDS = {
    "thermostat": Kind((0.06, 0.22), (0.05, 0.16), 0.1, (0.1, 0.09, 0.022), "plate", "wall"),
    "smoke_detector": Kind((0.06, 0.22), (0.06, 0.22), 0.13, (0.12, 0.12, 0.05), "panel", "ceiling"),
    "extinguisher": Kind((0.24, 0.95), (0.06, 0.6), 0.35, (0.2, 0.55, 0.17), "bottle", "wall"),
    "exit_sign": Kind((0.15, 0.65), (0.06, 0.45), 0.2, (0.33, 0.17, 0.045), "panel", "wall"),
    "radiator": Kind((0.4, 3.1), (0.18, 1.3), 0.45, (1.0, 0.6, 0.1), "panel", "wall"),
    "socket": _PLATE,
    "switch": _PLATE,
}
UNKNOWN = Kind()
_DEVICE = Kind((0.035, 0.34), (0.03, 0.34), 0.2, (0.12, 0.12, 0.04))

# Where a name fits several, the first counts: a switched socket is a socket.
_WORDS = {
    "thermostat": r"thermosta|termosta|temperatur ?regler|room temperature",
    "smoke_detector": r"smoke (detect|alarm|sensor)|detector (smoke|de humo)|(rauch(warn)?|rook)melder|tecteur de fum",
    "extinguisher": r"extinguisher|feuerl(ö|oe?)scher|extincteur|extintor|estintore|blusser",
    "exit_sign": r"exit (sign|light|lum)|(emergency|escape) sign|rettungszeichen|fluchtweg(schild|leuchte)|\bbaes\b",
    "radiator": r"radiat(o|eu)r|radiador|heizk(ö|oe?)rper|towel (rail|warmer)",
    "socket": r"socket|receptacle|outlet|\b(plug|gpo|prises?)\b|steckdose|schuko|enchufe|contactdoos|stopcontact",
    "switch": r"switch|dimmer|schalter|taster\b|interrupt(eu|o)r|schakelaar",
}
_DEVICES = r"alarm|detector|sensor|melder|keypad|call point|intercom|sprinkler|button|reader|\bbell\b|\bjack\b"
_ACCESSORIES = r"\b(valve|cabinet|niche|thermostatic)\b|ventil\b"
_OTHER_PLATES = (
    r"phone|telefon|\b(data|daten\w*|tv|rj ?\d\d|lan|network|ethernet|antenna|comms?|communications?|audio|hdmi"
    r"|air|water|gas|rain\w*|drain|roof|waste|flow|pressure|transfer|disconnect\w*|pipe"
    r"|(panel|switch)?board|switch ?gear)\b"
)


def words_of(name: str) -> str:
    """Make "M_DuplexReceptacle" into "m duplex receptacle"."""
    return re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).casefold().strip()


def class_named(name: str) -> str:
    """Return the built-in class that a name speaks of, or nothing."""
    return next((label for label, words in _WORDS.items() if re.search(words, words_of(name))), "")


def kind_of(like: str, names: str) -> Kind:
    """Return what is known of a thing, given the built-in class that it is like, if any, and its names."""
    return KINDS.get(like, _DEVICE if re.search(_DEVICES, words_of(names)) else UNKNOWN)


def is_namesake(name: str, label: str) -> bool:
    """Say whether a name is that of a telephone outlet, a switchboard, a radiator's valve or the like."""
    pattern = f"{_ACCESSORIES}|{_OTHER_PLATES}" if label in ("socket", "switch") else _ACCESSORIES
    return bool(re.search(pattern, words_of(name)))
