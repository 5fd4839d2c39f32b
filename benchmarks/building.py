"""CPU time and peak memory of `faceplate building add`, on a model and on one file that holds ten copies of it.

python -m benchmarks.building MODEL.ifc
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

APART_METRES = 100


def write_copies(source: Path, target: Path, copies: int) -> None:
    import ifcopenshell
    from ifcopenshell.util import unit

    campus = ifcopenshell.open(source)
    # They stay open, since `add` knows what it has copied by its address.
    others = [ifcopenshell.open(source) for _ in range(copies - 1)]
    for number, model in enumerate(others, 1):
        for placement in model.by_type("IfcLocalPlacement"):
            if not placement.PlacementRelTo:
                offset = model.createIfcCartesianPoint(
                    (number * APART_METRES / unit.calculate_unit_scale(model), 0.0, 0.0)
                )
                placement.PlacementRelTo = model.createIfcLocalPlacement(None, model.createIfcAxis2Placement3D(offset))
        for entity in model.by_type("IfcRoot"):
            entity.GlobalId = ifcopenshell.guid.new()
        project = model.by_type("IfcProject")[0]
        skipped = {project, *model.get_inverse(project)}
        for entity in [*model.by_type("IfcRoot"), *model.by_type("IfcStyledItem")]:
            if entity not in skipped:
                campus.add(entity)
    campus.write(target)


def measure(path: Path) -> tuple[int, float, float]:
    """Return the rooms, the CPU seconds of all processes, and the megabytes of the largest."""
    command = [sys.executable, "-m", "faceplate", "building", "add", path.stem, str(path), "--json"]
    settings = {"FACEPLATE_STORE": str(path.parent / "store"), "FACEPLATE_THREADS": "1"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | settings) as process:
        rooms = json.load(process.stdout)["spaces"]
        usage = os.wait4(process.pid, 0)[2]
    return rooms, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(source: str) -> None:
    print("| Rooms | File, MB | CPU seconds | Largest process, MB |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for copies in (1, 10):
            path = Path(folder, f"times{copies}.ifc")
            with ProcessPoolExecutor(1) as pool:  # A child starts with its parent's peak memory.
                pool.submit(write_copies, Path(source), path, copies).result()
            rooms, seconds, megabytes = measure(path)
            print(f"| {rooms} | {path.stat().st_size / 1e6:.0f} | {seconds:.1f} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
