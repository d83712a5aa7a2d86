"""Going on with a run that was stopped, or whose process died.

A stopped run may go on although its certificate has been seen: its allowance paid for every planned frame,
and the seed, not the look, decides how training continues.
"""

from pacviz.runs.disk import digests
from pacviz.runs.disk.files import retry_if_locked, write_atomically
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.local_findings import SCORES, origin

DIVERGED = "Diverged"


def why_not_resumable(run: RunFolder) -> str | None:
    progress = run.progress()
    if progress.state not in ("stopped", "failed"):
        return f"it is {progress.state}"
    if (progress.error or "").startswith(DIVERGED):
        return "it diverged, and would do so again"
    if origin(run):
        return "it was imported, and an archive holds no training state"
    return None


def reopen(run: RunFolder) -> int:
    """Take back the run's ending, for whoever holds its lock. Returns how many frames it keeps.

    A final frame goes, to be measured again as an estimate, and so does a line that was torn.
    """
    log, kept = run.path / "frames.jsonl", sum(not frame.final for frame in run.frames())
    if log.exists():
        write_atomically(log, b"".join(log.read_bytes().splitlines(keepends=True)[:kept]))
    for path in (run.weights_path, run.path / digests.FILE, run.path / SCORES):
        retry_if_locked(path.unlink, missing_ok=True)
    return kept
