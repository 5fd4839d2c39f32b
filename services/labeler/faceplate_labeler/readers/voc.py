"""Pascal VOC: an XML file for each photo, and lists of the splits in ImageSets/Main."""

import posixpath
import re
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from faceplate.media.names import stem_of
from faceplate_labeler.readers.source import Labels, Region, Source, split_of_file, split_of_folder

_EDGES = ("xmin", "ymin", "xmax", "ymax")


def label_files(source: Source) -> list[int]:
    return [index for index, _ in source.files(".xml") if "<annotation" in source.head(index)]


def read(source: Source, files: list[int]) -> Iterator[Labels]:
    splits = _listed_splits(source)
    for index in files:
        path = source.paths[index]
        data = source.upload.read(index)
        try:
            # Expat fetches no outside entity, and since 2.4 stops entities that blow up.
            root = ElementTree.fromstring(data.strip())
        except (ElementTree.ParseError, ValueError, LookupError) as error:
            line = getattr(error, "position", (1,))[0] + data.count(b"\n", 0, data.find(b"<"))
            source.fault(f"{path} line {line}", f"this is not valid XML ({str(error).partition(':')[0]}).")
            continue
        if root.tag != "annotation":
            source.fault(path, "this is not Pascal VOC. If it is CVAT's own format, export as COCO 1.0 instead.")
            continue
        regions = list(_regions(source, root, path, data))
        # Files are often renamed after labelling, and the name inside goes stale.
        twin, inside = f"{path[: -len('.xml')]}.jpg", (root.findtext("filename") or "").strip()
        is_stale = source.photos.has_stem(twin) and stem_of(twin) != stem_of(inside)
        photo = source.photo(twin if is_stale or not inside else inside, path, path)
        if photo is not None:
            split = splits.get(photo) or split_of_folder(source.paths[photo])
            width, height = (_number(root.findtext(f"size/{side}")) or 0 for side in ("width", "height"))
            yield Labels(photo, path, regions, split, width, height)


def _regions(source: Source, root: Element, path: str, data: bytes) -> Iterator[Region]:
    # ElementTree keeps no line numbers.
    lines = iter([data.count(b"\n", 0, tag.start()) + 1 for tag in re.finditer(rb"<object[\s>]", data)])
    for fixture in root.findall("object"):
        where, label = f"{path} line {next(lines, 1)}", (fixture.findtext("name") or "").strip()
        edges = [value for edge in _EDGES if (value := _number(fixture.findtext(f"bndbox/{edge}"))) is not None]
        if fixture.find("bndbox") is None:
            corners = [(node.tag[0], _number(node.text)) for node in fixture.iterfind("polygon//*")]
            xs, ys = ([value for tag, value in corners if tag == axis and value is not None] for axis in "xy")
            edges = [min(xs), min(ys), max(xs), max(ys)] if xs and ys else []
        if not label or len(edges) != 4:
            source.fault(where, "the object needs a name, and a bndbox with numbers for xmin, ymin, xmax and ymax.")
            continue
        source.classes[label] = None
        difficult = (fixture.findtext("difficult") or "").strip().lower() in ("1", "true", "yes")
        yield Region(label, edges[0], edges[1], edges[2], edges[3], where, difficult)


def _number(text: str | None) -> float | None:
    try:
        return float((text or "").replace(",", "."))
    except ValueError:
        return None


def _listed_splits(source: Source) -> dict[int, int]:
    splits = {}
    for index, path in source.files(".txt"):
        if re.search(r"(?i)(^|/)imagesets/main/[a-z]+\.txt$", path) and (
            split := split_of_file(posixpath.basename(path))
        ):
            for name in (source.text(index) or "").splitlines():
                splits.update(dict.fromkeys(source.photos.find(name, path), split))
    return splits
