"""Open Images' table of boxes, as the client cuts it down: with class names for ids, and each row's original line."""

import csv
import io
from collections.abc import Iterator

from faceplate_labeler.readers.source import Labels, Region, Source, split_of_file, split_of_folder


def label_files(source: Source) -> list[int]:
    return [index for index, _ in source.files(".csv") if "labelname" in source.head(index).lower()]


def read(source: Source, files: list[int]) -> Iterator[Labels]:
    for index in files:
        path = source.paths[index]
        rows = csv.DictReader(io.StringIO(source.text(index) or ""), restval="")
        rows.fieldnames = [name.lower() for name in rows.fieldnames or ()]
        regions: dict[str, list[Region]] = {}
        for row in rows:
            where = f"{path} line {row.get('line', rows.line_num)}"
            if _is_set(row, "isdepiction"):
                source.note("Depictions, left out", where)
                continue
            try:
                left, top, right, bottom = (
                    float(row[edge].replace(",", ".")) for edge in ("xmin", "ymin", "xmax", "ymax")
                )
                region = Region(row["labelname"], left, top, right, bottom, where, _is_set(row, "isgroupof"), True)
                regions.setdefault(row["imageid"], []).append(region)
                source.classes[region.label] = None
            except (KeyError, ValueError):
                source.fault(where, "it needs an ImageID, a LabelName, and numbers for XMin, XMax, YMin and YMax.")
        for image_id, found in regions.items():
            if (photo := source.photo(image_id, path, found[0].where)) is not None:
                split = split_of_file(path) or split_of_folder(source.paths[photo])
                # Only the classes that were verified to be in a photo had their boxes drawn.
                yield Labels(photo, found[0].where, found, split, classes=[region.label for region in found])


def _is_set(row: dict[str, str], flag: str) -> bool:
    return row.get(flag, "").lower() in ("1", "1.0", "true")  # -1 is unknown.
