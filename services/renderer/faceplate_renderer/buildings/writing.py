"""Adds surveyed fixtures to an IFC model, as elements of its own schema."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from ifcopenshell import guid
from ifcopenshell.util import placement, representation

from faceplate.settings import Settings
from faceplate.v1.bim_pb2 import ModelFixture
from faceplate_renderer.reading.ifc import Entity, IfcModel, parse_ifc
from faceplate_renderer.scene import Floats, facing, shift


class _Classes(NamedTuple):
    """IFC4 has a class for the element and one for its type. IFC2X3 has the type's, and a broad one."""

    ifc4: str
    predefined: str
    broad: str
    ifc2x3: tuple[str, str] | None = None


_CLASSES = {
    "socket": _Classes("IfcOutlet", "POWEROUTLET", "IfcFlowTerminal"),
    "switch": _Classes("IfcSwitchingDevice", "TOGGLESWITCH", "IfcFlowController"),
    "thermostat": _Classes(
        "IfcUnitaryControlElement", "THERMOSTAT", "IfcDistributionControlElement", ("IfcSensor", "TEMPERATURESENSOR")
    ),
    "smoke_detector": _Classes("IfcSensor", "SMOKESENSOR", "IfcDistributionControlElement"),
    "extinguisher": _Classes("IfcFireSuppressionTerminal", "USERDEFINED", "IfcFlowTerminal"),
    "exit_sign": _Classes("IfcLightFixture", "SECURITYLIGHTING", "IfcFlowTerminal", ("IfcLightFixture", "USERDEFINED")),
    "radiator": _Classes("IfcSpaceHeater", "RADIATOR", "IfcEnergyConversionDevice", ("IfcSpaceHeater", "USERDEFINED")),
}
_OWN_CLASS = _Classes("IfcBuildingElementProxy", "USERDEFINED", "IfcBuildingElementProxy")


class Writer:
    def __init__(self, path: Path, limits: Settings) -> None:
        self._unit_m = IfcModel(path, limits).unit_m
        self.file = parse_ifc(path, limits)  # Afresh, since `IfcModel` mends what it reads.
        self._new = self.file.create_entity
        self._history = self._new_history()
        self._context = representation.get_context(self.file, "Model", "Body") or representation.get_context(
            self.file, "Model"
        )
        self._typings: dict[str, Entity] = {}

    def add(self, fixture: ModelFixture, space_id: str, evidence: Mapping[str, str]) -> str:
        """Return the new element's GlobalId."""
        classes, space = _CLASSES.get(fixture.label, _OWN_CLASS), self.file.by_guid(space_id)
        name = fixture.label.replace("_", " ").capitalize()
        pose = shift(*np.divide(fixture.position, self._unit_m)) @ facing(np.array(fixture.facing))
        within = np.linalg.inv(placement.get_local_placement(space.ObjectPlacement)) @ pose
        element = self._rooted(
            classes.broad if self.file.schema == "IFC2X3" else classes.ifc4,
            Name=name,
            ObjectType=name,
            Tag=fixture.id[:255],
            ObjectPlacement=self._new("IfcLocalPlacement", space.ObjectPlacement, self._axes(within)),
            Representation=self._block(*np.divide(fixture.size, self._unit_m).tolist()),
        )
        self._type(element, classes, name)
        if space.ContainsElements:
            space.ContainsElements[0].RelatedElements += (element,)
        else:
            self._rooted("IfcRelContainedInSpatialStructure", RelatedElements=[element], RelatingStructure=space)
        values = [
            self._new("IfcPropertySingleValue", key, None, self._new("IfcText", text))
            for key, text in sorted({"Row": fixture.id, **evidence}.items())
        ]
        properties = self._rooted("IfcPropertySet", Name="Faceplate_Survey", HasProperties=values)
        self._rooted("IfcRelDefinesByProperties", RelatedObjects=[element], RelatingPropertyDefinition=properties)
        return str(element.GlobalId)

    def _type(self, element: Entity, classes: _Classes, name: str) -> None:
        if name in self._typings:
            self._typings[name].RelatedObjects += (element,)
            return
        kind, predefined = (self.file.schema == "IFC2X3" and classes.ifc2x3) or classes[:2]
        element_type = self._rooted(f"{kind}Type", Name=name, ElementType=name, PredefinedType=predefined)
        self._typings[name] = self._rooted("IfcRelDefinesByType", RelatedObjects=[element], RelatingType=element_type)

    def _block(self, width: float, height: float, depth: float) -> Entity:
        centred = self._new("IfcAxis2Placement2D", self._new("IfcCartesianPoint", (0.0, 0.0)))
        face = self._new("IfcRectangleProfileDef", "AREA", None, centred, width, height)
        outward = self._new("IfcDirection", (0.0, 0.0, 1.0))
        solid = self._new("IfcExtrudedAreaSolid", face, self._axes(np.eye(4)), outward, depth)
        body = self._new("IfcShapeRepresentation", self._context, "Body", "SweptSolid", [solid])
        return self._new("IfcProductDefinitionShape", Representations=[body])

    def _axes(self, pose: Floats) -> Entity:
        x, _, z, origin = pose[:3].T.tolist()
        directions = (self._new("IfcDirection", axis) for axis in (z, x))
        return self._new("IfcAxis2Placement3D", self._new("IfcCartesianPoint", origin), *directions)

    def _rooted(self, kind: str, **attributes: object) -> Entity:
        return self._new(kind, GlobalId=guid.new(), OwnerHistory=self._history, **attributes)

    def _new_history(self) -> Entity:
        """IFC2X3 requires one. An application's name must be unique, so that of an earlier survey is used again."""
        ours = [each for each in self.file.by_type("IfcApplication") if each.ApplicationIdentifier == "faceplate"]
        maker = ours[0].ApplicationDeveloper if ours else self._new("IfcOrganization", Name="faceplate")
        application = ours[0] if ours else self._new("IfcApplication", maker, "1", "faceplate", "faceplate")
        user = self._new("IfcPersonAndOrganization", self._new("IfcPerson", FamilyName="Surveyor"), maker)
        now = int(time.time())
        return self._new("IfcOwnerHistory", user, application, None, "ADDED", now, user, application, now)
