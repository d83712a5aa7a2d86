"""Resuming a run that was stopped, or whose process died.

A stopped run may continue although the user has seen its bound. The bound was made to hold at all planned
frames at once, and the rest of the training depends only on the seed, so the new bound is valid too.

A *frame* is a run's measurements at one step of training.
"""

from pacviz.runs.disk import digests
from pacviz.runs.disk.files import retry_if_locked, write_atomically
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.local_findings import SCORES, origin

DIVERGED = "Diverged"


def why_not_resumable(run: RunFolder) -> str | None:
    """Return the reason why a run cannot be resumed, or None if it can."""
    progress = run.progress()
    if progress.state not in ("stopped", "failed"):
        return f"it is {progress.state}"
    if (progress.error or "").startswith(DIVERGED):
        return "it diverged, and would do so again"
    if origin(run):
        return "it was imported, and an archive holds no training state"
    return None


def reopen(run: RunFolder) -> int:
    """Prepare an ended run to continue training, and return the number of frames that it keeps.

    The caller must hold the run's lock. A half-written last line of frames.jsonl is removed. So is a frame
    marked `final`: training goes on past that step, which is measured again as an ordinary frame.
    """
    log, kept = run.path / "frames.jsonl", sum(not frame.final for frame in run.frames())
    if log.exists():
        write_atomically(log, b"".join(log.read_bytes().splitlines(keepends=True)[:kept]))
    for path in (run.weights_path, run.path / digests.FILE, run.path / SCORES):
        retry_if_locked(path.unlink, missing_ok=True)
    return kept
