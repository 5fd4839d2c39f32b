"""How the labeler's work grows with the number of images: python -m benchmarks.labels_scale [COUNT]...

The photos are tiny, so that the cost of each one's bookkeeping shows. Each step runs as a command of its own.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.labels_data import write_photos
from faceplate.cli.console import table
from tests.processes import FACEPLATE, Service, environment, peak_megabytes

STREAM = "import faceplate; assert sum(len(b.examples) for b in faceplate.Client().batches('photos', seed=0)) == {}"


def measure(command: list[str], store: Path) -> tuple[float, int, int]:
    """Return the CPU seconds of a command and its labeler together, and the peak MB of each."""
    with Service("labeler", store=store) as labeler:
        variables = environment(labeler=labeler.address)
        timer = [sys.executable, "-c", TIMER, *command]
        seconds, client_kb = json.loads(subprocess.run(timer, env=variables, capture_output=True, check=True).stdout)
        process = Path(f"/proc/{labeler.process.pid}")
        seconds += sum(map(int, (process / "stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")
        return seconds, client_kb // 1000, peak_megabytes(labeler.process.pid)


# A child's peak memory starts at its parent's, so a small process starts the command.
TIMER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print([used.ru_utime + used.ru_stime, used.ru_maxrss])
"""


def main(*counts: int) -> None:
    rows = []
    for count in counts or (1000, 10_000, 100_000):
        with tempfile.TemporaryDirectory() as folder:
            write_photos(Path(folder, "source"), count, 96, 72)
            steps = {
                "import": [*FACEPLATE, "import", "photos", f"{folder}/source/coco.json"],
                "dataset": [*FACEPLATE, "dataset", "split", "--train", "photos"],
                "stream": [sys.executable, "-c", STREAM.format(count)],
                "export": [*FACEPLATE, "export", "split", f"{folder}/out", "--format", "coco"],
            }
            for step, command in steps.items():
                seconds, *megabytes = measure(command, Path(folder, "store"))
                rows.append((step, count, f"{seconds:.1f}", *megabytes))
    print(table(("STEP", "IMAGES", "CPU S", "CLIENT MB", "LABELER MB"), *sorted(rows)))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
