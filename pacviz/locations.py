"""Where pacviz's own files and its users' runs are."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the app inside the package; a checkout has it at the top level.
APP_ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
ASSETS = APP_ROOT / "assets"
EXAMPLES = ASSETS / "examples"


def default_home() -> Path:
    chosen = os.environ.get("PACVIZ_HOME")
    return Path(chosen).expanduser().absolute() if chosen else platformdirs.user_data_path("pacviz", False)
