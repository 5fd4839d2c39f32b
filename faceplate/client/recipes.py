"""Gathers the files that a recipe names."""

import tomllib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from faceplate.client.companions import with_companions
from faceplate.client.files import LocalFile, tree_at
from faceplate.errors import InvalidInput
from faceplate.settings import Settings

_FILE_KEYS = ("textures", "hdris", "furniture")


@contextmanager
def recipe_files(text: str, folder: Path, limits: Settings) -> Iterator[list[LocalFile]]:
    """List them as the renderer expects them. Their paths in the recipe are relative to `folder`."""
    files: list[LocalFile] = []
    with ExitStack() as archives:
        for key, place, written in _entries(text):
            path = folder / Path(written.replace("\\", "/")).expanduser()
            if not path.exists():
                raise InvalidInput(f"Recipe key {key}: there is no {path}. Paths start from the recipe's folder.")
            if path.is_dir() or path.suffix.lower() == ".zip":
                found = archives.enter_context(tree_at(path, limits))
            elif key == "furniture":
                found = with_companions(path)
            else:
                found = [LocalFile.on_disk(path.name, path)]
            files += [file._replace(path=f"{key}/{place}/{file.path}") for file in found]
        yield files


def _entries(text: str) -> Iterator[tuple[str, int, str]]:
    """Pass over whatever is malformed, which the renderer will explain."""
    with suppress(tomllib.TOMLDecodeError):
        table = {key.lower(): value for key, value in tomllib.loads(text).items()}
        for key in _FILE_KEYS:
            value = table.get(key)
            for place, written in enumerate(value if isinstance(value, list) else [value]):
                if isinstance(written, str) and written:
                    yield key, place, written
