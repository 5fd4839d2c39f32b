"""The command line. Its modules import the client only inside commands, so that `--help` is instant."""

import gc
import io
import os
import sys
from typing import cast

import typer

from faceplate.cli import bim, demo, detecting, experiments, images, items, outputs, serving, surveying, training
from faceplate.errors import FaceplateError

app = typer.Typer(
    help="Train fixture detectors on rendered photos, and find the fixtures in survey video.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (demo, detecting, surveying, bim, images, training, experiments, outputs, items, serving):
    app.add_typer(module.app)


def main() -> None:
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # Its failures reach the user as our errors.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As in the services.
    cast(io.TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")  # The locale may lack a class's letters.
    try:
        app(prog_name="faceplate")
    except FaceplateError as error:
        sys.exit(f"faceplate: {error}")
    except OSError as error:
        sys.exit(f"faceplate: {error.filename or 'error'}: {error.strerror or error}.")
    finally:
        gc.freeze()  # Collecting every module on the way out takes a quarter of a short command's time.
