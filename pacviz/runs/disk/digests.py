"""SHA-256 digests of a run's files. They reveal edits that recomputing the final bounds would not notice.

Anyone can write new digests, so they catch accidents and careless edits, but never a forger.

A *frame* is a run's measurements at one step of training.
"""

import hashlib
import json
from typing import Any

import safetensors
from pydantic import TypeAdapter

from pacviz.runs.disk.files import write_atomically
from pacviz.runs.disk.folder import RunFolder
from pacviz.util.errors import InputError

FILE = "digests.json"


def digests_text(run: RunFolder) -> str:
    """Compute a run's digests, as the text of digests.json."""
    return json.dumps(_digests(run), indent=1)


def write_digests(run: RunFolder) -> None:
    """Write digests.json for a run whose last frame has been written."""
    write_atomically(run.path / FILE, digests_text(run))


def with_launch(digests: bytes, before: bytes, after: bytes) -> bytes:
    """Return the content of digests.json, updated after pacviz rewrote run.json from `before` to `after`.

    If the stored digest does not match `before`, run.json had already been altered. The digest is then left
    as it is, so that the alteration can still be detected.
    """
    old, new = (hashlib.sha256(_canonical(launch)).hexdigest().encode() for launch in (before, after))
    return digests.replace(old, new)


def changed_parts(run: RunFolder) -> list[str] | None:
    """Return the parts of a run that differ from its stored digests, or None if it has no digests."""
    try:
        stored = TypeAdapter(dict[str, str]).validate_json((run.path / FILE).read_bytes())
    except FileNotFoundError:
        return None
    except (OSError, ValueError):
        return [FILE]
    now = _digests(run)
    return [part for part in stored | now if stored.get(part) != now.get(part)]


def _digests(run: RunFolder) -> dict[str, str]:
    """Hash the parsed content of each part of a run, so that a change of line endings alters no digest."""
    try:
        lines = (run.path / "frames.jsonl").read_bytes().split(b"\n")[:-1]
        tensors = sorted(safetensors.deserialize(run.weights_path.read_bytes()))  # type: ignore[no-untyped-call]
        parts = {
            "run.json": _canonical((run.path / "run.json").read_bytes()),
            **{f"frame {index}": _canonical(line) for index, line in enumerate(lines)},
            **{f"weights {name}": _described(tensor) for name, tensor in tensors},
        }
    except (OSError, ValueError, safetensors.SafetensorError):
        raise InputError(
            f"Run {run.id} is damaged: its weights or its measurements cannot be read; train or import the "
            "run again."
        ) from None
    return {name: hashlib.sha256(content).hexdigest() for name, content in parts.items()}


def _canonical(document: bytes) -> bytes:
    return json.dumps(json.loads(document, parse_int=float), sort_keys=True).encode()


def _described(tensor: dict[str, Any]) -> bytes:
    return f"{tensor['dtype']}{tensor['shape']}".encode() + bytes(tensor["data"])
