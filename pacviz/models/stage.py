"""One stage of training: its length, its batches and its learning rates."""

import math
from typing import Annotated, Literal

from pydantic import BaseModel, Field

_Rate = Annotated[float, Field(ge=0, le=1)]
_Beta = Annotated[float, Field(ge=0, lt=1)]
_Power = Annotated[float, Field(ge=0, le=10)]


class Stage(BaseModel, frozen=True, allow_inf_nan=False):
    """A VAE has one stage, "training". A GAN has "posterior", and before it "prior" if that is learned."""

    name: Literal["training", "prior", "posterior"]
    steps: int = Field(ge=1, le=10_000_000)
    batch: int = Field(default=256, ge=1, le=4096)
    rate: _Rate
    betas: tuple[_Beta, _Beta]  # Adam's.
    decay: _Power | Literal["cosine"] = 1.0  # A number is a power of the share of steps left.
    critic_rate: _Rate = 0.0
    critic_decay: _Power = 1.0
    critic_steps: int = Field(default=1, ge=1, le=20)  # For each of the generator's.
    # The images of a batch at which a gradient penalty takes the critic's slope.
    penalised: int = Field(default=0, ge=0, le=4096)

    def rate_after(self, done: int) -> float:
        """The learning rate after `done` steps of this stage. It falls to zero."""
        if self.decay == "cosine":
            return self.rate * (1 + math.cos(math.pi * done / self.steps)) / 2
        return self.rate * math.pow(1 - done / self.steps, self.decay)

    def critic_rate_after(self, done: int) -> float:
        """It falls to a tenth."""
        return self.critic_rate * (0.1 + 0.9 * math.pow(1 - done / self.steps, self.critic_decay))
