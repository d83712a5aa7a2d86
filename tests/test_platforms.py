"""What an installation says where a dependency has no wheel."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest

from scripts import check_platform
from scripts.check_platform import ANYWAY, obstacle

ROOT = Path(__file__).parents[1]
WITH_WHEELS = [
    ("linux-x86_64", "x86_64"),
    ("linux-aarch64", "aarch64"),
    ("macosx-10.13-universal2", "arm64"),
    ("win-amd64", "AMD64"),
    ("win-amd64", "ARM64"),  # An x64 Python, emulated.
]
WITHOUT = [("macosx-10.13-universal2", "x86_64"), ("win-arm64", "ARM64"), ("win32", "AMD64")]


@pytest.mark.parametrize("machine", WITH_WHEELS + WITHOUT)
def test_only_the_pythons_and_machines_with_wheels_are_let_through(machine):
    passed = [minor for minor in range(8, 17) if not obstacle((3, minor), *machine)]
    assert passed == ([11, 12, 13, 14] if machine in WITH_WHEELS else [])


def test_only_the_pinned_torch_needs_macos_14():
    refused = [bool(obstacle((3, 13), "macosx-11.0-arm64", "arm64", macos)) for macos in ("13.6", "14.0", "")]
    assert refused == [True, False, False]


def test_an_old_python_can_read_the_check():
    assert ast.parse(Path(check_platform.__file__).read_bytes(), feature_version=(3, 7))


@pytest.fixture
def on_windows_for_arm():
    return os.environ | {"_PYTHON_HOST_PLATFORM": "win-arm64"}  # What `sysconfig.get_platform` then says.


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no make.")
def test_make_says_one_line_before_it_builds_an_environment(on_windows_for_arm, tmp_path):
    for name in ("Makefile", "pyproject.toml", "requirements.txt", "scripts"):
        (tmp_path / name).symlink_to(ROOT / name)
    command = ["make", "run", f"PYTHON={sys.executable}"]
    ended = subprocess.run(command, cwd=tmp_path, env=on_windows_for_arm, capture_output=True, text=True)
    (ours,) = (line for line in ended.stderr.splitlines() if not line.startswith("make"))
    assert ended.returncode and obstacle((3, 11), "win-arm64", "") in ours
    assert not (tmp_path / ".venv").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="`sysconfig` ignores the variable there.")
def test_the_build_that_pip_starts_says_one_line_unless_told_to_try_anyway(on_windows_for_arm):
    def build(environment):
        command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--hooks-only"]
        return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)

    refused = build(on_windows_for_arm)
    assert refused.returncode and "Traceback" not in refused.stderr
    assert ANYWAY in refused.stderr.splitlines()[-1]
    assert build(on_windows_for_arm | {ANYWAY: "1"}).returncode == 0
