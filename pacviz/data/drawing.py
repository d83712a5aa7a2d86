"""A drawing as a distribution: a uniform point along its strokes, plus Gaussian blur, inside the canvas."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, Field, ValidationError, model_validator

from pacviz.data.domain import Box
from pacviz.data.named.kinds import Synthetic
from pacviz.util.arrays import Floats
from pacviz.util.errors import InputError

HALF_SIDE = 2.0
MOST_POINTS = 20_000
_Coordinate = Annotated[float, Field(ge=-HALF_SIDE, le=HALF_SIDE)]
_Stroke = Annotated[tuple[tuple[_Coordinate, _Coordinate], ...], Field(min_length=1)]


class Drawing(BaseModel, frozen=True):
    """A drawing made of blurred strokes. `--data` reads a drawing from a file of its JSON."""

    format: Literal["pacviz drawing"] = "pacviz drawing"
    blur: float = Field(default=0.06, ge=0.001, le=1)
    strokes: tuple[_Stroke, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _is_small(self) -> Self:
        if sum(map(len, self.strokes)) > MOST_POINTS:
            raise ValueError(f"a drawing can have {MOST_POINTS:,} points at most")
        return self

    @staticmethod
    def parse(content: bytes | str) -> "Drawing":
        """Read a drawing from JSON."""
        try:
            return Drawing.model_validate_json(content)
        except ValidationError as error:
            fault = error.errors()[0]
            where = "".join(f"{part}: " for part in fault["loc"][:1])
            raise InputError(f"the drawing cannot be read ({where}{fault['msg']})") from None

    @property
    def dataset(self) -> Synthetic:
        """The distribution that the drawing stands for."""
        canvas = Box(low=(-HALF_SIDE,) * 2, high=(HALF_SIDE,) * 2)
        return Synthetic("A drawing.", self._sample, canvas, fit_size=30_000, default_n=30_000)

    def _sample(self, rng: np.random.Generator, count: int) -> Floats:
        paths = [np.array(stroke if len(stroke) > 1 else stroke * 2) for stroke in self.strokes]
        starts = np.concatenate([path[:-1] for path in paths])
        steps = np.concatenate([np.diff(path, axis=0) for path in paths])
        # A stroke weighs its length, but no less than a dot, which is about as long as it is wide.
        lengths = [np.linalg.norm(np.diff(path, axis=0), axis=1) + 1e-12 for path in paths]
        weights = np.concatenate([each * max(1, 4 * self.blur / each.sum()) for each in lengths])
        at = rng.choice(len(weights), count, p=weights / weights.sum())
        return np.asarray(rng.normal(starts[at] + rng.random((count, 1)) * steps[at], self.blur))


def _arc(x: float, y: float, radii: float | Floats, turns: tuple[float, float]) -> list[list[float]]:
    angles = 2 * np.pi * np.linspace(*turns, 80)
    points = np.column_stack([x + radii * np.cos(angles), y + radii * np.sin(angles)])
    return list(points.round(3).tolist())


# Drawings to start from.
SHAPES = {
    "smile": [_arc(0, 0.1, 1.3, (0.55, 0.95)), _arc(-0.7, 0.9, 0.25, (0, 1)), _arc(0.7, 0.9, 0.25, (0, 1))],
    "moons": [_arc(-0.55, -0.25, 1.1, (0, 0.5)), _arc(0.55, 0.25, 1.1, (0.5, 1))],
    "spiral": [_arc(0, 0, np.linspace(0.2, 1.7, 80), (0, 1.75))],
}
