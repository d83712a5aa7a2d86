"""Training the Lipschitz VAE of Mbacke, Clerc and Germain (NeurIPS 2023), section E of the supplement.

The *fit rows* are the real rows set aside for training and other choices; bounds are computed on the
*certificate rows*.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pacviz.data.domain import to_bytes
from pacviz.data.splits import Space
from pacviz.distances.wasserstein.transport import block_transport_cost
from pacviz.models.catalogue import VaeSettings
from pacviz.models.measuring import (
    SHOWN_IMAGES,
    Measurement,
    Pictures,
    sample_distance,
    shown_count,
    with_nearest_images,
)
from pacviz.models.modules import with_input_in_own_units, with_output_in_own_units
from pacviz.models.nn.adam import adam_for
from pacviz.models.nn.ordinary import Constants, Function, lipschitz, named
from pacviz.models.recipe import Recipe
from pacviz.models.settings import Stage
from pacviz.models.trainer import Tensors, Trainer
from pacviz.models.vae.evaluator import ESTIMATE_ROWS, VaeEvaluator
from pacviz.models.vae.networks import Autoencoder, above_floor, kl_to_prior, mean_and_deviation
from pacviz.util.arrays import Floats, Stream
from pacviz.util.threads import side_by_side

_SHOWN_CODES = 200


class Vae(Trainer[VaeSettings]):
    """The trainer of the Lipschitz VAE with fully connected networks. It trains on the fit rows alone."""

    nets: Autoencoder
    estimate_rows = ESTIMATE_ROWS
    objective: Tensor  # Its value on the last batch.

    def train_step(self, stage: Stage, done: int) -> None:
        """Minimise R̂ + KL/λ, the terms of equation (E.1) that training can move, with the loss squared:

            mean over x of  E_q(z|x) ‖x − g_θ(z)‖²  +  (n/λ) KL(q_φ(z|x) ‖ p(z))

        The bound sums the KL over n points, hence the n. This is a β-VAE with β = n/λ.
        With a learned deviation σ(z), the Gaussian negative log-likelihood takes the squared error's place.
        That is pacviz's choice: section F.1 bounds the loss ‖x − g_θ(z)‖/σ(z), and that is what is measured.
        """
        x = self._batch(self._fit, stage)
        mu, log_sigma = self.nets.encode(x)
        z = mu + log_sigma.exp() * self._latents(mu.shape[1], stage)
        reconstruction = self._error(x, self.nets.decoder(z)).square().sum(dim=1)
        if self.settings.variance == "learned":
            deviation = self.nets.decoder_deviation(z)
            reconstruction = reconstruction / (2 * deviation.square()) + x.shape[1] * deviation.log()
        kl = kl_to_prior(mu, log_sigma)

        objective = (reconstruction + self.kl_weight * kl).mean()
        objective.backward()
        self.objective = objective.detach()
        for optimiser in self.optimisers.values():
            optimiser.step(stage.rate_after(done))

    @property
    def kl_weight(self) -> float:
        return self.recipe.n / self.recipe.lam

    def measure(self, frame: int, final: bool) -> Measurement:
        # All estimates use the same noise, so that only training moves their curves.
        rng = self.streams(Stream.MEASURING, frame + 1 if final else 0)
        (scalars, losses, fakes), pairs = VaeEvaluator(self.nets, self.space, rng, final).measure(self.splits)

        def on_certificate_rows() -> dict[str, Any]:
            cost = self._distance(*pairs["transport"], final)
            found: dict[str, Any] = {"transport": cost}
            if final:
                found |= self.meter.in_full(frame, fakes, self._generate, cost)
            else:
                found |= self.meter.estimate(self.recipe.n, fakes, cost)
            if self.meter.measures_w1:
                found["fit_transport"] = self.meter.fit_transport(final, found["real_transport"])
                found |= self._loss_spreads(frame, losses) if final else _estimated_loss_spreads(losses)
            return found

        def on_test_rows() -> dict[str, Any]:
            return {name: self._distance(*pair, final) for name, pair in pairs.items() if name != "transport"}

        scalars |= side_by_side([on_certificate_rows, on_test_rows], max(x.size for x, _ in pairs.values()))
        return Measurement(
            scalars, self._pictures(VaeEvaluator(self.nets, self.space, self.streams(Stream.DISPLAY)))
        )

    @classmethod
    def generate(
        cls, recipe: Recipe, space: Space, weights: Tensors, rng: np.random.Generator, count: int
    ) -> Floats:
        return VaeEvaluator(_loaded(recipe, space, weights), space, rng, final=True).generate(count)

    @classmethod
    def modules(cls, recipe: Recipe, space: Space, weights: Tensors) -> dict[str, nn.Module]:
        nets = _loaded(recipe, space, weights)
        found = {
            "encoder": with_input_in_own_units(space, lipschitz(nets.encoder), Function(mean_and_deviation)),
            "decoder": with_output_in_own_units(space, nets.latent, lipschitz(nets.decoder)),
        }
        if nets.deviation:
            found["deviation"] = named(
                network=lipschitz(nets.deviation), output=Constants(above_floor, nets.sigma1)
            )
        return found

    def _build(self) -> None:
        (stage,), noise = self.recipe.stages, self._torch_stream(Stream.TRAINING)
        self.nets = _autoencoder(self.recipe, self.space, noise).to(self.device)
        self.optimisers = {name: adam_for(net, stage.betas) for name, net in self.nets.named_children()}
        self.noise = {stage.name: noise}
        self._fit = self._tensor(self.splits.fit)

    def _apply_settings(self) -> None:
        _set_constants(self.nets, self.recipe)

    def _generate(self, rng: np.random.Generator, count: int) -> Floats:
        return VaeEvaluator(self.nets, self.space, rng, final=True).generate(count)

    def _loss_spreads(self, frame: int, losses: Floats) -> dict[str, Any]:
        evaluator = VaeEvaluator(self.nets, self.space, self.streams(Stream.FIT_CODES, frame), final=True)
        return evaluator.loss_spreads(self.splits.fit, losses)

    def _error(self, x: Tensor, decoded: Tensor) -> Tensor:
        return x - decoded

    def _distance(self, real: Floats, fake: Floats, final: bool) -> float:
        return sample_distance(real, fake, final, self.recipe.measuring_version > 1)

    def _pictures(self, evaluator: VaeEvaluator) -> Pictures:
        mu, log_sigma, _, reconstructed = evaluator.reconstruct(self.splits.fit[:_SHOWN_CODES])
        return {
            "generated": evaluator.generate(shown_count(self.space)),
            "reconstructed": reconstructed,
            "latent_mean": mu.cpu().numpy(),
            "latent_std": log_sigma.exp().cpu().numpy(),
        }


class ImageVae(Vae):
    """The VAE on images. Its layers stay dense, since a kernel's norm does not bound a convolution."""

    def _error(self, x: Tensor, decoded: Tensor) -> Tensor:
        """Return x − decoded, but 0 at each pixel where x is 0 (black) and `decoded` is negative.

        The bounds clip outputs to [0, 1], so such a pixel counts as correct.
        """
        return torch.where((x == 0) & (decoded < 0), 0, x - decoded)

    def _distance(self, real: Floats, fake: Floats, final: bool) -> float:
        return block_transport_cost(len(real), real.__getitem__, fake.__getitem__)

    def _pictures(self, evaluator: VaeEvaluator) -> Pictures:
        space, fit = self.space, self.splits.fit
        own = {"reconstructed": to_bytes(evaluator.reconstruct(space.points(fit[:SHOWN_IMAGES])).points)}
        return with_nearest_images(space, evaluator.generate(SHOWN_IMAGES), [fit]) | own


def _estimated_loss_spreads(losses: Floats) -> dict[str, float]:
    """Estimate the mean and the spread of the fit rows' losses by those of the certificate rows' `losses`.

    This is a quick substitute for `_loss_spreads`, which must also run the model on the fit rows.
    """
    return {"fit_reconstruction": float(losses.mean())} | dict.fromkeys(
        ("losses", "fit_losses"), float(losses.std())
    )


def _autoencoder(recipe: Recipe, space: Space, noise: torch.Generator) -> Autoencoder:
    latent, hidden = recipe.settings.resolved("latent"), recipe.settings.hidden
    return Autoencoder(space.dimension, latent, hidden, recipe.layers["deviation"], noise)


def _loaded(recipe: Recipe, space: Space, weights: Tensors) -> Autoencoder:
    nets = _autoencoder(recipe, space, torch.Generator())
    nets.load_state_dict(weights)
    _set_constants(nets, recipe)
    return nets


def _set_constants(nets: Autoencoder, recipe: Recipe) -> None:
    settings = recipe.settings
    assert isinstance(settings, VaeSettings)
    nets.encoder.scale, nets.decoder.scale = settings.k_encoder, settings.k_decoder
    if nets.deviation:
        nets.deviation.scale, nets.sigma1 = settings.k_sigma, settings.sigma1
