"""The Lipschitz VAE on images. It stays dense, since a kernel's norm does not bound a convolution."""

import torch
from torch import Tensor

from pacviz.data.domain import to_bytes
from pacviz.distances.wasserstein.transport import block_transport_cost
from pacviz.models import pixels
from pacviz.models.measuring import Pictures
from pacviz.models.vae.evaluator import VaeEvaluator
from pacviz.models.vae.trainer import Vae
from pacviz.util.arrays import Floats


class ImageVae(Vae):
    def _error(self, x: Tensor, decoded: Tensor) -> Tensor:
        """The bounds clip outputs to the cube, so going below a black pixel is no error."""
        return torch.where((x == 0) & (decoded < 0), 0, x - decoded)

    def _distance(self, real: Floats, fake: Floats, final: bool) -> float:
        return block_transport_cost(len(real), real.__getitem__, fake.__getitem__)

    def _pictures(self, evaluator: VaeEvaluator) -> Pictures:
        space, fit = self.space, self.splits.fit
        own = {"reconstructed": to_bytes(evaluator.reconstruct(space.points(fit[: pixels.SHOWN])).points)}
        return pixels.with_nearest(space, evaluator.generate(pixels.SHOWN), [fit]) | own
