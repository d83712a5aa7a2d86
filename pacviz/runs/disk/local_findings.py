"""imported.json: that a run came from an archive, and what `verify` found here. It is never exported."""

from contextlib import suppress

from pydantic import BaseModel, Field, TypeAdapter

from pacviz.runs.disk.files import write_atomically
from pacviz.runs.disk.folder import RunFolder

ORIGIN_FILE = "imported.json"
SCORES = "scores.json"


class Origin(BaseModel, frozen=True):
    verified: bool | None = None  # None until `verify` has looked.

    @property
    def text(self) -> str:
        found = {None: "not verified", True: "verified", False: "failed verification"}
        return f"imported, {found[self.verified]}"


def origin(run: RunFolder) -> Origin | None:
    """None for a run that was trained in this home."""
    try:
        return Origin.model_validate_json((run.path / ORIGIN_FILE).read_bytes())
    except FileNotFoundError:
        return None
    except (OSError, ValueError):
        return Origin()


def set_origin(run: RunFolder, value: Origin) -> None:
    write_atomically(run.path / ORIGIN_FILE, value.model_dump_json())


class Scoring(BaseModel, frozen=True):
    features: str = Field(
        default="timm/inception_v3.tv_in1k",
        description="The feature network: a timm model on the Hugging Face hub, or a folder with its files.",
    )
    samples: int = Field(
        default=2000, ge=2, le=10_000, description="How many generated and real images to compare."
    )


class Score(Scoring, frozen=True):
    architecture: str
    value: float

    @property
    def name(self) -> str:
        return "FID" if self.architecture == "inception_v3" else f"Fréchet distance ({self.architecture})"


_LIST = TypeAdapter(list[Score])


def stored_scores(run: RunFolder) -> list[Score]:
    """The latest comes last."""
    with suppress(OSError, ValueError):
        return _LIST.validate_json((run.path / SCORES).read_bytes())
    return []


def keep_score(run: RunFolder, score: Score) -> None:
    others = [
        old for old in stored_scores(run) if (old.features, old.samples) != (score.features, score.samples)
    ]
    with suppress(OSError):  # It can be computed again.
        write_atomically(run.path / SCORES, _LIST.dump_json([*others, score]))
