"""Small IFC files, made of boxes whose places are known."""

import ifcopenshell
import numpy as np
from ifcopenshell import guid

PER_METRE = {"m": 1, "mm": 1000, "ft": 1 / 0.3048}
# As Revit models them: y up, z out of the wall, a plate in front and a box behind.
SOCKET = [((-0.035, -0.057, 0), (0.035, 0.057, 0.005)), ((-0.025, -0.045, -0.054), (0.025, 0.045, 0))]
# A name, a position and the way that it faces. The last two sit back to back.
SOCKETS = {
    "south": ((1, 0, 0.4), (0, 1, 0)),
    "north": ((2.5, 3, 1.1), (0, -1, 0)),
    "east": ((7.1, 1.5, 0.4), (-1, 0, 0)),
    "kitchen side": ((4, 2.4, 0.4), (-1, 0, 0)),
    "hall side": ((4.1, 2.4, 0.4), (1, 0, 0)),
}


class Ifc:
    """Its methods take metres from `offset`."""

    def __init__(self, schema="IFC4", unit="m", offset=(0, 0, 0)):
        self.file = ifcopenshell.file(schema=schema)
        self.new, self.scale = self.file.create_entity, PER_METRE[unit]
        maker = self.new("IfcOrganization", Name="tests")
        user = self.new("IfcPersonAndOrganization", self.new("IfcPerson", FamilyName="tests"), maker)
        application = self.new("IfcApplication", maker, "1", "tests", "tests")
        self.history = self.new("IfcOwnerHistory", user, application, ChangeAction="NOCHANGE", CreationDate=0)
        length = self.new("IfcSIUnit", None, "LENGTHUNIT", "MILLI" if unit == "mm" else None, "METRE")
        if unit == "ft":
            foot = self.new("IfcMeasureWithUnit", self.new("IfcLengthMeasure", 0.3048), length)
            exponents = self.new("IfcDimensionalExponents", 1, 0, 0, 0, 0, 0, 0)
            length = self.new("IfcConversionBasedUnit", exponents, "LENGTHUNIT", "FOOT", foot)
        self.units = self.new("IfcUnitAssignment", [length])
        self.context = self.new("IfcGeometricRepresentationContext", None, "Model", 3, 1e-5, self.axes())
        project = self.rooted("IfcProject", Name="p", RepresentationContexts=[self.context], UnitsInContext=self.units)
        self.placement = self.new("IfcLocalPlacement", None, self.axes(offset))
        self.building = self.rooted("IfcBuilding", ObjectPlacement=self.placement, CompositionType="ELEMENT")
        self.rooted("IfcRelAggregates", RelatingObject=project, RelatedObjects=[self.building])

    def rooted(self, kind, **attributes):
        return self.new(kind, GlobalId=guid.new(), OwnerHistory=self.history, **attributes)

    def axes(self, at=(0, 0, 0), front=None):
        point = self.new("IfcCartesianPoint", np.multiply(at, float(self.scale)).tolist())
        directions = () if front is None else (front, np.cross((0, 0, 1), front) if not front[2] else (1, 0, 0))
        return self.new("IfcAxis2Placement3D", point, *(self.new("IfcDirection", [*map(float, d)]) for d in directions))

    def body(self, boxes):
        solids = []
        for low, high in np.array(boxes, float):
            width, depth, height = ((high - low) * self.scale).tolist()
            centred = self.new("IfcAxis2Placement2D", self.new("IfcCartesianPoint", (0.0, 0.0)))
            profile = self.new("IfcRectangleProfileDef", "AREA", None, centred, width, depth)
            base, up = self.axes((*(low + high)[:2] / 2, low[2])), self.new("IfcDirection", (0.0, 0.0, 1.0))
            solids.append(self.new("IfcExtrudedAreaSolid", profile, base, up, height))
        return self.new("IfcShapeRepresentation", self.context, "Body", "SweptSolid", solids)

    def add(self, kind, name, boxes, at=(0, 0, 0), front=None, **attributes):
        placement = self.new("IfcLocalPlacement", self.placement, self.axes(at, front))
        shape = self.new("IfcProductDefinitionShape", Representations=[self.body(boxes)])
        return self.rooted(kind, Name=name, ObjectPlacement=placement, Representation=shape, **attributes)

    def add_type(self, name, boxes):
        shape = self.new("IfcRepresentationMap", self.axes(), self.body(boxes))
        self.rooted("IfcOutletType", Name=name, RepresentationMaps=[shape], PredefinedType="POWEROUTLET")

    def add_rooms(self):
        """A kitchen of 4 x 3 m, and through a doorway in a 10 cm wall, a hall of 3 x 3 m."""
        for number, name, left, right in (("1", "Kitchen", 0, 4), ("2", "Hall <b>", 4.1, 7.1)):
            old = {"InteriorOrExteriorSpace": "INTERNAL"} if self.file.schema == "IFC2X3" else {}
            room = [((0, 0, 0), (right - left, 3, 2.5))]
            space = self.add("IfcSpace", number, room, (left, 0, 0), LongName=name, CompositionType="ELEMENT", **old)
            self.rooted("IfcRelAggregates", RelatingObject=self.building, RelatedObjects=[space])
        outer = [(-0.2, -0.2, 7.3, 0), (-0.2, 3, 7.3, 3.2), (-0.2, 0, 0, 3), (7.1, 0, 7.3, 3)]
        for left, near, right, far in [*outer, (4, 0, 4.1, 0.4), (4, 1.3, 4.1, 3)]:
            self.add("IfcWall", "Wall", [((left, near, 0), (right, far, 2.5))])
        for z in (-0.2, 2.5):
            self.add("IfcSlab", "Slab", [((-0.2, -0.2, z), (7.3, 3.2, z + 0.2))])
        self.add("IfcDoor", "Door", [((4.03, 0.4, 0), (4.07, 1.3, 2.5))])
        return self

    def add_sockets(self, sockets=SOCKETS):
        for at, front in sockets.values():
            self.add("IfcFlowTerminal", "M_Duplex Receptacle:Standard:4711", SOCKET, at, front)
        return self

    def write(self, path):
        self.file.write(path)
        return path
