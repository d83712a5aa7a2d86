"""The base class of all trainers: taking steps, changing settings between them, and measuring the model.

A *frame* is a run's measurements at one step of training. A *recipe* is a run's settings with every
default filled in. *Evidence* is the measurements and facts from which a model's bounds are computed.
"""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Generic, TypeVar, cast

import numpy as np
import torch
from torch import Tensor, nn

from pacviz.bounds.certificate import Evidence
from pacviz.data.checks import Checks
from pacviz.data.named.datasets import why_only_estimates
from pacviz.data.splits import Space, Splits
from pacviz.distances.evidence import build_evidence
from pacviz.models.batches import even_normal, even_picks, neighbours_together
from pacviz.models.catalogue import Settings
from pacviz.models.distance_meter import DistanceMeter
from pacviz.models.measuring import Measurement
from pacviz.models.nn.adam import Adam
from pacviz.models.nn.lipschitz import LipschitzNet
from pacviz.models.recipe import Recipe, make_recipe
from pacviz.models.settings import Stage
from pacviz.util.arrays import Floats, Stream, Streams
from pacviz.util.errors import InputError

S = TypeVar("S", bound=Settings)
Tensors = dict[str, Tensor]
_RESTORE_STEPS = 8
_TAKEN_ON_TRUST = (
    "The splits that the model was given are disjoint.",
    "λ and the step at which to measure were fixed before any measurement.",
)


class Trainer(ABC, Generic[S]):
    """A model, with its training on some splits of the data.

    If plain settings are given, they get the current defaults. `rng` decides the first weights, the
    batches and all noise; the settings' own seed is not read. A subclass fills `nets`, `optimisers` and
    `noise`, which together with `step` are the whole state.
    """

    nets: nn.Module
    optimisers: dict[str, Adam]
    noise: dict[str, torch.Generator]  # The random generator of each stage, by its name.
    estimate_rows: int  # How many rows of a split an estimate reads.
    _meter: DistanceMeter | None = None
    _first_look: tuple[int, Settings] | None = None  # The step and the settings of the first `evidence`.

    def __init__(self, splits: Splits, settings: S | Recipe, rng: np.random.Generator) -> None:
        self.splits, self.space, self.streams = splits, splits.space, Streams(rng)
        self.recipe = settings if isinstance(settings, Recipe) else make_recipe(settings, splits)
        self.device = find_device(self.settings.device)
        self.step = 0
        self._stages, self._first_step = self.recipe.stages, 0
        self._build()
        self._apply_settings()

    @property
    def settings(self) -> S:
        return cast(S, self.recipe.settings)

    @abstractmethod
    def train_step(self, stage: Stage, done: int) -> None:
        """Take one step on the model's objective, after `done` steps of this stage."""

    @abstractmethod
    def measure(self, frame: int, final: bool) -> Measurement:
        """Measure the bounds' inputs: in full if `final`, or else on a few rows. Training is unaffected."""

    @classmethod
    @abstractmethod
    def generate(
        cls, recipe: Recipe, space: Space, weights: Tensors, rng: np.random.Generator, count: int
    ) -> Floats:
        """Draw `count` points, in scaled units, from the model that has these `final_weights`."""

    @classmethod
    @abstractmethod
    def modules(cls, recipe: Recipe, space: Space, weights: Tensors) -> dict[str, nn.Module]:
        """Return the networks with these `final_weights`, as ordinary modules in the data's own units."""

    @abstractmethod
    def _build(self) -> None:
        """Make the networks and their optimisers."""

    @abstractmethod
    def _apply_settings(self) -> None:
        """Hand the networks the settings that `change` may alter."""

    @property
    def meter(self) -> DistanceMeter:
        if self._meter is None or self._meter.splits is not self.splits:
            self._meter = DistanceMeter(
                self.splits,
                self.streams,
                self.estimate_rows,
                self.recipe.measures,
                self.settings.fit_rows is not None,
                self.recipe.measuring_version > 1,
            )
        return self._meter

    def use_meter(self, meter: DistanceMeter) -> None:
        """Measure with the meter of another trainer that has equal splits, seed and measurements."""
        self.splits, self._meter = meter.splits, meter

    @property
    def kl_weight(self) -> float:
        """The weight of the KL term in the training objective."""
        return 1 / self.recipe.lam

    @property
    def steps_left(self) -> int:
        return self._first_step + sum(stage.steps for stage in self._stages) - self.step

    @property
    def stage(self) -> Stage:
        """The current training stage, or the last one once training has ended."""
        return self._stage_and_progress()[0] if self.steps_left else self.recipe.stages[-1]

    def take_step(self) -> None:
        self.train_step(*self._stage_and_progress())
        self.step += 1
        if self.step % _RESTORE_STEPS == 0:
            self._restore_lipschitz_constants()

    def train(self, until: int | None = None) -> None:
        """Train up to the step `until`, or to the end, and then restore the Lipschitz constants."""
        until = self.step + self.steps_left if until is None else until
        while self.step < until:
            self.take_step()
            if self.step == until and until % _RESTORE_STEPS:
                self._restore_lipschitz_constants()

    def change(self, **values: Any) -> None:
        """Change `live` settings, such as λ or σ₀. Training goes on from the current weights."""
        self.recipe = self.recipe.changed(**values)
        self._apply_settings()

    def follow(self, *stages: Stage) -> None:
        """Replace the remaining training with these stages."""
        self._stages, self._first_step = stages, self.step

    def evidence(self) -> Evidence:
        """Measure the model in full, and return the evidence for its bounds at the λ of its settings.

        The guarantee covers only the model as it was first measured. If the model has changed since then,
        the bounds are estimates.
        """
        self._first_look = self._first_look or (self.step, self.settings)
        has_changed = self._first_look != (self.step, self.settings)
        n, clipped_share = len(self.splits.certificate), self.splits.clipped_share
        checks = Checks(
            checked=tuple(self.space.caveats(clipped_share, n)),
            declared=_TAKEN_ON_TRUST,
            doubt=why_only_estimates(self.settings.dataset),
        )
        return build_evidence(
            self.measure(0, True).scalars,
            {"n": n, "outside": self.splits.outside, **self.space.facts(), **self.settings.facts(self.space)},
            [checks],
            first_hand=True,
            scope=self.space.scope(clipped_share),
            estimate_because="the model was changed or trained after it was measured"
            if has_changed
            else None,
            lam=self.recipe.lam,
            lam_scale=self.settings.lam_scale,
        )

    def weights(self) -> Tensors:
        return {name: value.detach().cpu().clone() for name, value in self.nets.state_dict().items()}

    def prior_weights(self) -> Tensors:
        """Return the weights that define the prior, if the model has a prior over weights."""
        return {}

    def final_weights(self) -> Tensors:
        """Return the weights as they were last measured, which are all that `generate` and `verify` need."""
        return self.weights()

    def state(self) -> Tensors:
        """Return everything that later training steps depend on, as named tensors."""
        state = {f"net.{name}": value for name, value in self.weights().items()}
        state["step"] = torch.tensor(self.step)
        state |= {f"stream.{name}": noise.get_state() for name, noise in self.noise.items()}
        for name, optimiser in self.optimisers.items():
            state |= {f"optimiser.{name}.{slot}": v.cpu().clone() for slot, v in optimiser.state.items()}
        return state

    def load_state(self, state: Tensors) -> None:
        self.nets.load_state_dict(under("net", state))
        self.step = int(state["step"])
        for name, noise in self.noise.items():
            noise.set_state(state[f"stream.{name}"])
        for name, optimiser in self.optimisers.items():
            for slot, value in optimiser.state.items():
                value.copy_(state[f"optimiser.{name}.{slot}"])

    def _stage_and_progress(self) -> tuple[Stage, int]:
        """Return the stage of the next step, and how many of that stage's steps are done."""
        done = self.step - self._first_step
        for stage in self._stages:
            if done < stage.steps:
                return stage, done
            done -= stage.steps
        raise InputError(f"Training has ended after {self.step:,} steps; call `follow` to add more stages.")

    def _restore_lipschitz_constants(self) -> None:
        for net in self.nets.children():
            if isinstance(net, LipschitzNet):
                net.restore_()

    def _torch_stream(self, stream: Stream) -> torch.Generator:
        return torch.Generator().manual_seed(int(self.streams(stream).integers(2**63)))

    def _tensor(self, rows: Floats) -> Tensor:
        if rows.dtype == np.uint8:  # Images become points a batch at a time.
            return torch.from_numpy(rows)
        return torch.as_tensor(rows, dtype=torch.float32, device=self.device)

    def _batch(self, rows: Tensor, stage: Stage) -> Tensor:
        if stage.even_batches:
            picked = self._fit_order[even_picks(len(rows), stage.batch, self.noise[stage.name])]
        else:
            picked = torch.randint(len(rows), (stage.batch,), generator=self.noise[stage.name])
        batch = rows[picked.to(rows.device)]
        return self._tensor(self.space.points(batch.numpy())) if self.space.is_image else batch

    @cached_property
    def _fit_order(self) -> Tensor:
        """The order in which even batches read the fit rows. Only a stage on fit rows alone may use it."""
        return neighbours_together(self.splits.fit)

    def _latents(self, size: int, stage: Stage) -> Tensor:
        """Return a batch of standard normal latents of this size."""
        if stage.even_batches:
            return even_normal(stage.batch, size, self.noise[stage.name]).to(self.device)
        return self._normal((stage.batch, size), stage)

    def _normal(self, shape: tuple[int, ...], stage: Stage) -> Tensor:
        return torch.randn(shape, generator=self.noise[stage.name]).to(self.device)


def make_trainer(splits: Splits, recipe: Recipe) -> Trainer[Any]:
    """Make the trainer that the recipe names, seeded with the recipe's seed."""
    return trainer_class(recipe)(splits, recipe, np.random.default_rng(recipe.settings.seed))


def trainer_class(recipe: Recipe) -> type[Trainer[Any]]:
    return cast(type[Trainer[Any]], pkgutil.resolve_name(recipe.settings.trainer))


def find_device(name: str) -> torch.device:
    """Return the device of this name. "auto" means a GPU if there is one, and otherwise the CPU."""
    if name == "auto":
        name = next(kind for kind in ("cuda", "mps", "cpu") if torch.get_device_module(kind).is_available())
    if not torch.get_device_module(name).is_available():
        raise InputError(f"The installed PyTorch finds no {name} device; set the device to cpu.")
    return torch.device(name)


def as_tensors(arrays: Mapping[str, Any]) -> Tensors:
    return {name: torch.tensor(array) for name, array in arrays.items()}


def under(prefix: str, tensors: Mapping[str, Tensor]) -> Tensors:
    """Return the tensors whose names begin with `prefix` and a dot, with that beginning removed."""
    return {
        name.removeprefix(f"{prefix}."): v for name, v in tensors.items() if name.startswith(f"{prefix}.")
    }
