"""Refuse, in one line, to install pacviz where a dependency has no wheel.

`make` runs this file before it builds the environment, so any Python 3 must be able to read it. pip runs it
as a build hook, before it looks for the dependencies.
"""

import os
import platform
import sys
import sysconfig
from typing import Any

ANYWAY = "PACVIZ_ANY_PLATFORM"
_OLDEST, _NEWEST = (3, 11), (3, 14)


def obstacle(python: "tuple[int, int]", built_for: str, processor: str, macos: str = "") -> "str | None":
    """Return why pacviz cannot be installed with this Python and what to do, or None if it can.

    `built_for` is `sysconfig.get_platform()`, and `processor` is `platform.machine()`. Give the version of
    `macos` only for the pinned torch, since an older torch runs on an older macOS.
    """
    versions = "Python {}.{} to {}.{}".format(*_OLDEST, *_NEWEST)
    if built_for.startswith("macosx") and processor == "x86_64":
        return "torch has no wheels for Intel Macs after 2.2. On Apple silicon, use a Python for arm64"
    if built_for in ("win-arm64", "win32"):
        return "torch, POT and pyarrow have wheels only for x64 on Windows. Use a Python for x64, even on ARM"
    if python < _OLDEST:
        return "this is Python {}.{}. Use {}".format(*python, versions)
    if python > _NEWEST:
        return "POT and the tested torch have no wheels for Python {}.{}. Use {}".format(*python, versions)
    if macos and int(macos.partition(".")[0]) < 14:
        return "the tested torch needs macOS 14. Run `pip install .`, which takes an older torch"
    return None


def obstacle_here(macos: str = "") -> "str | None":
    return obstacle(sys.version_info[:2], sysconfig.get_platform(), platform.machine(), macos)


def get_build_hook() -> type:
    """Return the hook that hatchling runs as it builds pacviz. `make` runs this file without hatchling."""
    from hatchling.builders.hooks.plugin.interface import BuildHookInterface

    class PlatformCheck(BuildHookInterface):  # type: ignore[type-arg]
        def initialize(self, version: str, build_data: "dict[str, Any]") -> None:
            if not os.environ.get(ANYWAY) and obstacle_here():
                sys.exit(
                    f"pacviz cannot be installed here: {obstacle_here()}. To try anyway, set {ANYWAY}=1."
                )

    return PlatformCheck


if __name__ == "__main__":
    reason = obstacle_here(platform.mac_ver()[0])
    if reason:
        sys.exit(f"pacviz cannot be installed here: {reason}. `make PYTHON=...` names another Python.")
