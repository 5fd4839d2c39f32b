import html
import json
import re
import shutil
import subprocess

import pytest

from faceplate.reports.suspects import suspect_labels
from faceplate.v1.labeler_pb2 import Annotation, Sample
from faceplate.v1.shared_pb2 import Box
from tests.labeler.sources import coco, photo, photo_set
from tests.processes import run

HOSTILE = "<img src=x onerror=alert(1)> $x^$"
# The report runs no script, so a page round it does the looking.
PROBE = """<iframe src="report.html" width=1200 onload="
    const page = this.contentDocument, all = selector => [...page.querySelectorAll(selector)];
    document.body.textContent = JSON.stringify({
        widths: all('img').map(image => image.naturalWidth),
        rows: all('#counts tr').map(row => [...row.cells].map(cell => cell.innerText)),
        headings: all('h2').map(heading => heading.innerText),
        charts: all('.charts img').map(image => image.alt),
        suspects: all('#suspects figcaption').map(caption => caption.innerText),
        gallery: all('.gallery img').length,
        overflow: page.documentElement.scrollWidth > page.documentElement.clientWidth,
    })"></iframe>"""


def seen_in_chromium(folder):
    (folder / "probe.html").write_text(PROBE)
    flags = ["--headless", "--no-sandbox", "--allow-file-access-from-files", "--disable-background-networking"]
    browser = shutil.which("chromium") or "google-chrome"
    command = [browser, *flags, f"--user-data-dir={folder}/profile", "--dump-dom", (folder / "probe.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    return json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.DOTALL)[1]))


def test_a_datasets_page_shows_real_beside_synthetic_and_keeps_text_as_text(client, labeler, imported, tmp_path, name):
    boxes = [(HOSTILE, 20, 10, 60, 70), ("socket", 21, 10, 60, 70), ("socket", 0, 0, 9, 9, "ignore")]
    real = imported({"<b>.jpg": photo(), "x.json": coco({"<b>.jpg": boxes}, ("socket", HOSTILE))}).name
    client.dataset(name, [real, imported(photo_set([1, 2], synthetic=[True] * 2)).name])
    run("report", name, "--out", tmp_path / "report.html", labeler=labeler.address)
    page = seen_in_chromium(tmp_path)
    assert page["rows"] == [
        ["", "Images", "With no box", "Ignore regions", "socket", HOSTILE],
        ["train, real", "1", "0", "1", "1", "1"],
        ["train, synthetic", "2", "0", "0", "2", "0"],
    ]
    assert page["suspects"] == [f"{real}: <b>.jpg: socket, in the same place as a box of {HOSTILE}"]
    assert {"Boxes by class", "Box length in pixels"} <= set(page["charts"])
    assert (page["gallery"], page["overflow"]) == (3, False)
    assert min(page["widths"]) > 0


def test_backgrounds_have_a_page_too(client, imported, tmp_path):
    page = client.report(imported({"a.jpg": photo()}, background=True).name, tmp_path / "report.html").read_text()
    assert page.count("data:image/jpeg") == 1


@pytest.mark.parametrize(
    ("edges", "reasons"),
    [
        ((20, 10, 60, 70), []),
        ((20, 10, 23, 13), ["only 3 px long"]),
        ((20, 10, 120, 15), ["20 times as long as it is wide"]),
        ((0, 0, 200, 99), ["covers the whole photo"]),
    ],
)
def test_suspect_labels(edges, reasons):
    box = Box(**dict(zip(("left", "top", "right", "bottom"), edges, strict=True)))
    sample = Sample(width=200, height=100, annotations=[Annotation(label="socket", box=box)])
    assert [reason for _, reason in suspect_labels(sample)] == reasons
