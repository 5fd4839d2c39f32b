"""Decides which of a model's products are fixtures, by their name, IFC class, type and size."""

from collections.abc import Sequence

from ifcopenshell.util import element as elements

from faceplate.classes import class_key
from faceplate.errors import InvalidInput
from faceplate_renderer.kinds import KINDS, class_named, is_namesake, words_of
from faceplate_renderer.reading.ifc import Entity, is_any, product_name
from faceplate_renderer.scene import Floats

_VAGUE = ("", "NOTDEFINED", "USERDEFINED")
# The class that each IFC class stands for, and its predefined types that do.
_BY_IFC_CLASS = {
    "IfcOutlet": ("socket", ("POWEROUTLET", *_VAGUE)),
    "IfcSwitchingDevice": ("switch", ("TOGGLESWITCH", "DIMMERSWITCH", "MOMENTARYSWITCH", *_VAGUE)),
    "IfcUnitaryControlElement": ("thermostat", ("THERMOSTAT",)),
    "IfcSensor": ("smoke_detector", ("SMOKESENSOR", "FIRESENSOR")),
    "IfcSpaceHeater": ("radiator", ("RADIATOR", "PANELRADIATOR", "SECTIONALRADIATOR", "TUBULARRADIATOR", *_VAGUE)),
}
_OTHER_OUTLETS = ("DATAOUTLET", "TELEPHONEOUTLET", "COMMUNICATIONSOUTLET", "AUDIOVISUALOUTLET")
_PLUMBING = ("IfcAirTerminal", "IfcSanitaryTerminal", "IfcWasteTerminal", "IfcStackTerminal", "IfcValve")
_EQUIPMENT = ("IfcDistributionElement", "IfcBuildingElementProxy", "IfcDiscreteAccessory", "IfcElectricalElement")


def is_equipment(product: Entity) -> bool:
    return is_any(product, *_EQUIPMENT) and not is_any(product, "IfcFlowSegment", "IfcFlowFitting")


def ifc_class(product: Entity) -> str:
    """IFC2X3 has only broad classes of elements, and says the rest by their types."""
    product_type = elements.get_type(product)
    specific = product_type and not product_type.is_a("IfcBuildingElementProxyType")
    return str((product_type if specific else product).is_a().removesuffix("Type"))


class Mapping:
    def __init__(self, corrections: Sequence[str]) -> None:
        self._corrections: dict[str, str] = {}
        for correction in corrections:
            text, equals, label = correction.rpartition("=")
            if not equals or not words_of(text):
                raise InvalidInput(f"--map {correction[:80]!r} is not TEXT=CLASS, or TEXT= for what is no fixture.")
            self._corrections[text.strip()] = class_key(label)
        self._unused = set(self._corrections)

    def classify(self, product: Entity, sides_m: Floats) -> tuple[str, str]:
        """Return a product's class, which may be none, and the reason."""
        name, kind = product_name(product), ifc_class(product)
        known_as = words_of(f"{name} {kind} {product.GlobalId}").replace(" ", "")
        if texts := [text for text in self._corrections if words_of(text).replace(" ", "") in known_as]:
            self._unused -= set(texts)
            return self._corrections[max(texts, key=len)], "--map"
        if kind in _PLUMBING or not (is_equipment(product) or product.is_a("IfcFurnishingElement")):
            return "", ""
        types = {getattr(each, "PredefinedType", None) or "" for each in (product, elements.get_type(product))}
        predefined = min(types - set(_VAGUE), default="")
        label, fitting = _BY_IFC_CLASS.get(kind, ("", ()))
        named = class_named(f"{name} {getattr(product, 'ObjectType', None) or ''}")
        label, reason = (
            (named, "its name") if named else (label, "its IFC class") if predefined in fitting else ("", "")
        )
        if not label:
            return "", ""
        if is_namesake(name, label) or predefined in _OTHER_OUTLETS:
            return "", f"no {label}, by its {'type' if predefined in _OTHER_OUTLETS else 'name'}"
        _, middle, longest = sorted(sides_m)
        if longest > 1.1 * KINDS[label].longest_m[1] or middle > 1.6 * KINDS[label].middle_m[1]:
            return "", f"too large for a {label}"
        return label, reason

    def check_all_used(self) -> None:
        if self._unused:
            raise InvalidInput(f"--map {min(self._unused)[:80]!r} fits no product's name, IFC class or GlobalId.")
