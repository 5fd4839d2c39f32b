"""Installs programs from conda-forge, with no conda: `conda_install.py FOLDER PACKAGE...`."""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def install(folder: str, packages: list[str]) -> None:
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, Path(folder).resolve(), show_progress=False)


asyncio.run(install(sys.argv[1], sys.argv[2:]))
# rattler's threads cannot be stopped, and now and then crash an interpreter that is shutting down.
os._exit(0)
