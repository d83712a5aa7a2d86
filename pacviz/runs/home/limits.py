"""What a classroom server allows each visitor."""

import math
import os
from pathlib import Path

from pydantic import BaseModel, Field

from pacviz.data.domain import STORED_SIDE
from pacviz.models.recipe import Recipe
from pacviz.runs.disk.files import MB
from pacviz.runs.home.room import disk_usage
from pacviz.util.errors import InputError

# How `pacviz serve` hands the limits to the app. Unset, there is one user and no limit.
VARIABLE = "PACVIZ_CLASSROOM"


class Limits(BaseModel, frozen=True, extra="forbid"):
    """The limits that a classroom server sets on runs, uploads and disk space."""

    max_runs: int = Field(20, ge=1, description="The runs that each visitor may keep, waiting ones included.")
    max_steps: int = Field(5000, ge=2, description="The training steps of one run.")
    max_n: int = Field(50_000, ge=2, description="The size of one run's certificate split.")
    max_units: int = Field(512, ge=2, description="The width times the depth of one run's networks.")
    max_disk: int = Field(2000, ge=1, description="Megabytes for the runs and the data of all visitors.")
    max_upload: int = Field(10, ge=1, description="Megabytes for one uploaded file.")

    def check_size(self, recipe: Recipe) -> None:
        """Refuse a run that is larger than the server allows."""
        settings = recipe.settings
        if recipe.steps > self.max_steps:
            raise InputError(
                f"This server allows {self.max_steps:,} steps per run, not {recipe.steps:,}; use fewer steps."
            )
        if settings.image_side > STORED_SIDE:
            raise InputError("This server allows only the preset 'small'; 'paper' needs a GPU of your own.")
        if recipe.n > self.max_n:
            raise InputError(f"This server allows n up to {self.max_n:,}, not {recipe.n:,}.")
        if settings.applies("width", dict(settings)) and (units := sum(settings.hidden)) > self.max_units:
            raise InputError(f"This server allows width × depth up to {self.max_units:,}, not {units:,}.")
        # No setting reaches these sizes, but an imported recipe may.
        dimension = settings.ambient_dim if settings.applies("ambient_dim", dict(settings)) else 1
        for what, size, most in [
            ("fit rows × dimension", recipe.fit_rows * dimension, 5_000_000),
            ("test rows", recipe.test_rows, max(self.max_n, 50_000, recipe.fit_rows // 4)),
            *((f"the {name}'s units", sum(layers), 256) for name, layers in recipe.layers.items()),
            *(("batch × critic steps", stage.batch * stage.critic_steps, 512) for stage in recipe.stages),
        ]:
            if size > most:
                raise InputError(
                    f"This server allows {what} up to {most:,}, not {size:,}; use pacviz on your own machine "
                    "for this run."
                )

    def check_count(self, kept: int, more: int) -> None:
        """Refuse `more` runs if they would take a visitor who has `kept` runs over the limit."""
        if kept + more > self.max_runs:
            remedy = "Ask for fewer at once" if more > self.max_runs else "Delete some on the Runs page"
            raise InputError(
                f"This server keeps {self.max_runs} runs for each visitor; you have {kept}, and this needs "
                f"{more} more. {remedy}."
            )

    def free_bytes(self, home: Path) -> int:
        return self.max_disk * MB - sum(disk_usage(home))

    def no_room(self, home: Path, needed: int, own: int) -> InputError:
        """Return the error that tells a visitor that the server lacks `needed` bytes of disk space.

        `own` is the number of bytes that the visitor could free by deleting their own runs and data.
        """
        free = self.free_bytes(home)
        if needed > self.max_disk * MB:
            remedy = "Ask for fewer runs or for smaller ones, or ask the server's host for more room"
        elif needed <= free + own:
            remedy = "Delete some of your runs or data on the Runs page or the Data page"
        elif needed <= free + disk_usage(home).reserved:
            remedy = "Some space is held for unfinished runs; try again when the queue is empty"
        else:
            remedy = "Deleting yours would not free enough; ask the server's host for more room"
        up, down = math.ceil(10 * needed / MB) / 10, max(0, 10 * free // MB) / 10
        return InputError(
            f"This needs {up:,} MB, but only {down:,} MB are free, of the {self.max_disk:,} MB that this "
            f"server allows for runs and data. {remedy}."
        )


def classroom_limits() -> Limits | None:
    """Return the limits that `pacviz serve` set for this process, or None outside a classroom."""
    text = os.environ.get(VARIABLE)
    return Limits.model_validate_json(text) if text else None
