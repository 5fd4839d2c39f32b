"""Writes a page that stands alone: its pictures are inside it, it runs no script, and users' text stays text."""

import base64
import io
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from faceplate.media.drawing import class_colour
from faceplate.media.photos import Rgb, encode_jpeg

matplotlib.rcParams["text.parse_math"] = False  # A "$" in a class name is not a formula.
_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("faceplate.reports"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters["colour"] = lambda label: "#{:02x}{:02x}{:02x}".format(*class_colour(label))


def write_page(path: Path, template: str, **values: Any) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(_templates.get_template(template).render(values), encoding="utf-8")
    return path


def picture_uri(pixels: Rgb) -> str:
    return _uri("image/jpeg", encode_jpeg(pixels, quality=85))


def new_chart(title: str, x_label: str = "", y_label: str = "") -> Axes:
    axes = Figure(figsize=(4.8, 3.2), layout="constrained").subplots()
    axes.set_title(title, loc="left")
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def chart_uri(axes: Axes) -> str:
    svg = io.BytesIO()
    assert isinstance(axes.figure, Figure)
    axes.figure.savefig(svg, format="svg")
    return _uri("image/svg+xml", svg.getvalue())


def _uri(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"
