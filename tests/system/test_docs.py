"""The manual: its examples run or at least parse, its links lead somewhere, and its lists are whole."""

import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import typer

from faceplate.cli import app
from faceplate.media.videos import write_video
from faceplate.settings import PORTS, Settings
from faceplate_renderer.recipe import parse_recipe
from tests.labeler.sources import photo, photo_set, write
from tests.processes import Service, environment, free_port
from tests.red_finder import picture
from tests.renderer.ifc_files import SOCKET, Ifc

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def blocks(page, *languages):
    return [code for language, code in BLOCK.findall((ROOT / page).read_text()) if language in languages]


def anchors(path):
    headings = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", path.read_text()))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_command_in_the_manual_parses():
    text = "\n".join(code.replace("\\\n", " ") for page in PAGES for code in blocks(page, "sh", ""))
    lines = re.findall(r"(?m)^(?:[A-Z_]+=\S* )*faceplate ([^|&>\n]*)", text)
    assert len(lines) > 20
    for line in lines:
        command, words = typer.main.get_command(app), shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context(f"faceplate {line}", words)


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in (ROOT / name for name in PAGES):
        for file, anchor in re.findall(r"]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert not broken


def test_every_setting_call_and_benchmark_is_listed():
    def quoted(page):
        return set(re.findall(r"`(\w+)", (ROOT / "docs" / page).read_text()))

    calls = {call for path in ROOT.glob("protos/**/*.proto") for call in re.findall(r"rpc (\w+)", path.read_text())}
    programs = {path.stem for path in ROOT.glob("benchmarks/*.py") if f"-m benchmarks.{path.stem}" in path.read_text()}
    assert {name.upper() for name in Settings.model_fields} <= quoted("settings.md")
    assert set() < calls <= quoted("api.md")
    assert set() < programs <= quoted("benchmarks.md")


def test_the_example_recipe_is_valid():
    assert set(parse_recipe(blocks("docs/recipes.md", "toml")[0]).class_shares()) == {"socket", "switch"}


@pytest.fixture(scope="module")
def follow(tmp_path_factory):
    """Give a function that runs an example among the files that it names, with one frame for any render."""
    folder = tmp_path_factory.mktemp("manual")
    write(folder, photo_set(range(3), "outlet", "photos/") | {"hall.jpg": photo(), "site-photos/a.jpg": photo()})
    write(folder, {"small.toml": "width = 96\nheight = 64"})
    with write_video(folder / "walk.mov") as add:
        add(picture(), 0)
    (socket := Ifc()).add("IfcOutlet", "Socket", SOCKET, front=(0, -1, 0))
    socket.write(folder / "socket.ifc")
    Ifc().add_rooms().write(folder / "architecture.ifc")
    Ifc().add_sockets().write(folder / "electrical.ifc")
    addresses = {name: f"127.0.0.1:{free_port()}" for name in ("renderer", "labeler", "detector")}
    settings = addresses | {"store": folder / "store", "threads": 1}

    def run(code, language):
        code = re.sub(r"--count \d+", "--count 1 --recipe small.toml", code)
        for name, address in addresses.items():
            code = code.replace(f"127.0.0.1:{PORTS[name]}", address)
        program = [sys.executable, "-c"] if language == "python" else ["sh", "-ec"]
        variables = environment(**settings)
        variables["PATH"] = f"{Path(sys.executable).parent}:{variables['PATH']}"
        done = subprocess.run([*program, code], cwd=folder, env=variables, capture_output=True, text=True, timeout=200)
        assert done.returncode == 0, done.stderr
        return done.stdout

    with ExitStack() as stack:
        for name, address in addresses.items():
            stack.enter_context(Service(name, address, **settings))
        yield run


def test_the_examples_on_images_and_the_api_run(follow):
    assert "Wrote mix-yolo" in follow(blocks("docs/datasets.md", "sh")[0], "sh")
    assert "socket" in follow(blocks("docs/datasets.md", "python")[0], "python")
    assert '"images": 3' in follow(blocks("docs/api.md", "sh")[0], "sh")
    assert "0.jpg" in follow(blocks("docs/api.md", "python")[0], "python")
    follow("faceplate delete mix; faceplate delete site", "sh")


def test_the_examples_on_detection_run(follow):
    assert len(follow(blocks("docs/detection.md", "sh")[0], "sh").splitlines()) == 3
    camera = "camera = [open('hall.jpg', 'rb').read()]\n"
    assert follow(camera + blocks("docs/detection.md", "python")[0], "python").startswith("0 0 ")


def test_the_example_on_objects_and_buildings_runs(follow):
    assert "site: 1 render" in follow(blocks("docs/bim.md", "sh")[0], "sh")
