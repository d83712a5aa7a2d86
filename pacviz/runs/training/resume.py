"""Resuming a run that was stopped, or whose process died.

A stopped run may continue although its certificate has been seen: its allowance paid for every planned frame,
and the seed alone decides how training continues.

A *frame* is a run's measurements at one step of training. The *allowance* is the term that a bound adds
because λ and the step may be chosen after seeing results.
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
    """Undo a run's ending so that training can continue, and return the number of frames that it keeps.

    The caller must hold the run's lock. A half-written line is removed, and so is a final frame, which is
    then measured again as an estimate.
    """
    log, kept = run.path / "frames.jsonl", sum(not frame.final for frame in run.frames())
    if log.exists():
        write_atomically(log, b"".join(log.read_bytes().splitlines(keepends=True)[:kept]))
    for path in (run.weights_path, run.path / digests.FILE, run.path / SCORES):
        retry_if_locked(path.unlink, missing_ok=True)
    return kept
