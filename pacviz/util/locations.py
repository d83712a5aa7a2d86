"""The folders that hold pacviz's own files and the user's runs."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the app inside the package; a checkout has it at the top level.
APP_ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
ASSETS = APP_ROOT / "assets"
EXAMPLES = ASSETS / "examples"
VARIANTS = EXAMPLES / "variants"  # Examples that no menu lists. Sliders, lessons and sweeps lead to them.


def default_home() -> Path:
    """Return the folder for stored runs: PACVIZ_HOME if it is set, or else the user's data folder."""
    chosen = os.environ.get("PACVIZ_HOME")
    return absolute_path(chosen) if chosen else platformdirs.user_data_path("pacviz", False)


def for_child(home: Path) -> dict[str, Any]:
    """Return the `subprocess` options that start a pacviz worker with one thread and this home folder."""
    environment = os.environ | {"PACVIZ_HOME": str(home), "OMP_NUM_THREADS": "1", "PYTHONUTF8": "1"}
    if images := environment.get("PACVIZ_IMAGES"):
        environment["PACVIZ_IMAGES"] = str(absolute_path(images))
    # From this folder the worker imports the same pacviz, installed or not. So paths must be absolute.
    return {"cwd": _PACKAGE.parent, "env": environment}


def absolute_path(path: str) -> Path:
    """Return a path from an environment variable as an absolute path, with `~` expanded."""
    with suppress(RuntimeError):  # Raised for ~name when there is no such user.
        return Path(path).expanduser().absolute()
    return Path(path).absolute()
