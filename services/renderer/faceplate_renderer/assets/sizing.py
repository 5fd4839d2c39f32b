"""Works out how many metres one unit of a file is."""

import math

from faceplate.errors import InvalidInput
from faceplate_renderer.kinds import Kind
from faceplate_renderer.reading.solids import ModelFile
from faceplate_renderer.scene import Floats

UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
_ANY_FIXTURE_M = (0.01, 6)


def fits(kind: Kind, sides_m: Floats) -> bool:
    thinnest, middle, longest = sorted(sides_m)
    in_range = kind.longest_m[0] <= longest <= kind.longest_m[1] and kind.middle_m[0] <= middle <= kind.middle_m[1]
    return bool(in_range and thinnest <= kind.thickest_m)


def choose_scale(sides: Floats, model: ModelFile, kind: Kind, unit: str, length_m: float) -> tuple[float, str]:
    """Return metres per unit, and the reason in words."""
    longest, declared = float(sides.max()), model.unit_m
    if unit or length_m:
        factor = UNITS[unit] if unit else length_m / longest
        if not _ANY_FIXTURE_M[0] <= longest * factor <= _ANY_FIXTURE_M[1]:
            raise InvalidInput(
                f"It would be {longest * factor:.3g} m long, which no fixture is. Check --unit or --length."
            )
        return factor, f"{unit or 'set by --length'}, as given"
    if declared and fits(kind, sides * declared):
        return declared, f"{_name(declared)}, as the file says"
    doubt = f"the file says {_name(declared)}" if declared else "the file names no unit"
    readings = _readings(sides, kind, declared)
    if len(readings) == 1:
        return UNITS[readings[0]], f"{readings[0]}, which alone gives a plausible size ({doubt})"
    if readings:
        lengths = " or ".join(f"{longest * UNITS[name]:.3g} m (--unit {name})" for name in readings)
        raise InvalidInput(f"It may be {lengths} long, and {doubt}. Say which.")
    if declared and model.is_bim and _ANY_FIXTURE_M[0] <= longest * declared <= _ANY_FIXTURE_M[1]:
        return declared, f"{_name(declared)}, as the file says, though that size is unusual for its class"
    if not kind.usual_m:
        raise InvalidInput(f"It is {longest:.3g} units long, and its true size is not known. Give --length in metres.")
    return max(kind.usual_m) / longest, f"none gives a plausible size ({doubt}), so it has the usual size of its class"


def _readings(sides: Floats, kind: Kind, declared: float | None) -> list[str]:
    if not declared and math.isclose(sides.max(), 1, rel_tol=1e-4) and not fits(kind, sides):
        return []  # It was scaled to fit a unit cube.
    # Feet, and inches for a class of no known size, would make most files ambiguous.
    likely = ["m", "cm", "mm", *(["in"] if kind.shape != "any" else [])]
    readings = [name for name in likely if fits(kind, sides * UNITS[name])]
    return readings or (["ft"] if not declared and kind.usual_m and fits(kind, sides * UNITS["ft"]) else [])


def _name(unit_m: float) -> str:
    return next((name for name, each in UNITS.items() if math.isclose(each, unit_m, rel_tol=1e-4)), f"{unit_m:g} m")
