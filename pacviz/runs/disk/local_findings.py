"""Results about a run that were computed on this machine. They are not part of its bounds, nor exported.

imported.json says that the run came from an archive, and whether `pacviz verify` accepted it. scores.json
holds the run's Fréchet distances, such as FID.
"""

from contextlib import suppress

from pydantic import BaseModel, Field, TypeAdapter

from pacviz.runs.disk.files import write_atomically
from pacviz.runs.disk.folder import RunFolder

ORIGIN_FILE = "imported.json"
SCORES = "scores.json"


class Origin(BaseModel, frozen=True):
    """The content of an imported run's imported.json: whether `pacviz verify` accepted the run."""

    verified: bool | None = None  # None until `verify` has run.

    @property
    def text(self) -> str:
        found = {None: "not verified", True: "verified", False: "failed verification"}
        return f"imported, {found[self.verified]}"


def origin(run: RunFolder) -> Origin | None:
    """Read the run's imported.json, or return None if the run was trained here and not imported."""
    try:
        return Origin.model_validate_json((run.path / ORIGIN_FILE).read_bytes())
    except FileNotFoundError:
        return None
    except (OSError, ValueError):
        return Origin()


def set_origin(run: RunFolder, value: Origin) -> None:
    write_atomically(run.path / ORIGIN_FILE, value.model_dump_json())


class Scoring(BaseModel, frozen=True):
    """The settings for computing a Fréchet distance, such as FID."""

    features: str = Field(
        default="timm/inception_v3.tv_in1k",
        description="The feature network: a timm model on the Hugging Face hub, or a folder with its files.",
    )
    samples: int = Field(
        default=2000, ge=2, le=10_000, description="How many generated and real images to compare."
    )


class Score(Scoring, frozen=True):
    """A computed Fréchet distance, with its settings."""

    architecture: str
    value: float

    @property
    def name(self) -> str:
        return "FID" if self.architecture == "inception_v3" else f"Fréchet distance ({self.architecture})"


_LIST = TypeAdapter(list[Score])


def stored_scores(run: RunFolder) -> list[Score]:
    """Return a run's stored Fréchet distances, the latest last."""
    with suppress(OSError, ValueError):
        return _LIST.validate_json((run.path / SCORES).read_bytes())
    return []


def keep_score(run: RunFolder, score: Score) -> None:
    """Store a Fréchet distance, in place of any earlier one with the same settings."""
    others = [
        old for old in stored_scores(run) if (old.features, old.samples) != (score.features, score.samples)
    ]
    with suppress(OSError):  # A score that is lost can be computed again.
        write_atomically(run.path / SCORES, _LIST.dump_json([*others, score]))
