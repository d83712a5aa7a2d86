"""Drawing a mixture's posterior: the *cloud* of places where each centre may be drawn, inside the prior's."""

from collections.abc import Callable, Mapping

import numpy as np

from pacviz.data.plane import Plane
from pacviz.util.arrays import Floats
from pacviz.views.panel.lines import circle

PRIOR, CLOUDS, PRICES = "prior", "posterior", "nats learned"
_MOST_PRICES = 32  # More numbers would hide the picture.
_PRICE_SIZE = (0.1, 0.06)  # The room that a number needs on a phone, as shares of the picture's sides.
_DEVIATIONS = 2  # A cloud is drawn out to this many standard deviations.
_RUG_STEP = -0.012  # With one column, the clouds are bars under the histogram, this far apart.


class Clouds:
    """The outlines of one frame's clouds on a plane.

    `to_picture` converts coordinates on the plane to the units of the picture's axes.
    """

    def __init__(
        self, arrays: Mapping[str, Floats], plane: Plane, to_picture: Callable[[Floats], Floats]
    ) -> None:
        self._plane, self._to_picture = plane, to_picture
        self._means, self._deviations, self._nats, self._prior = (
            arrays[name].astype(np.float64)
            for name in ("centre_means", "centre_deviations", "centre_nats", "prior_cloud")
        )

    def prior(self) -> Floats:
        """Return the outline of the prior, which all centres share."""
        return self._outline(self._prior[0], self._prior[1], row=2)

    def centres(self) -> Floats:
        """Return the outline of each centre's cloud. Each ends with a NaN."""
        pairs = zip(self._means, self._deviations, strict=True)
        return np.stack([self._outline(mean, deviation, row=1) for mean, deviation in pairs])

    def prices(self, window: Floats) -> tuple[Floats, list[str]]:
        """Return the middle of each cloud, and as text the nats that its centre adds to the KL.

        Centres whose numbers would overlap share one number, their sum, and the others of them have no
        text. `window` holds the picture's two corners.
        """
        middles = self._to_picture(self._plane.coordinates(self._means))
        in_labels = middles / (np.ptp(window, axis=0) * _PRICE_SIZE[: middles.shape[1]])
        overlap = (np.abs(in_labels[:, None] - in_labels) < 1).all(axis=-1)
        sums: dict[int, float] = {}
        for centre, nats in enumerate(self._nats):
            labelled = next((other for other in sums if overlap[centre, other]), centre)
            sums[labelled] = sums.get(labelled, 0) + nats
        if len(sums) > _MOST_PRICES:
            sums = {}
        texts = {centre: f"{nats:,.{int(nats < 99.95)}f}" for centre, nats in sums.items()}
        if middles.shape[1] == 1:
            middles = np.column_stack([middles, np.full(len(middles), _RUG_STEP)])
        return middles, [texts.get(centre, "") for centre in range(len(middles))]

    def _outline(self, mean: Floats, deviation: Floats, row: int) -> Floats:
        """Return the ellipse that a diagonal Gaussian casts on the plane, or with one column a bar.

        `row` is the number of the line under the histogram on which the bar lies.
        """
        middle, scaled_axes = self._plane.coordinates(mean), np.array(self._plane.axes) * deviation
        directions, lengths, _ = np.linalg.svd(scaled_axes, full_matrices=False)
        if len(middle) == 1:
            ends = self._to_picture(middle + _DEVIATIONS * lengths * np.array([[-1], [1], [np.nan]]))
            return np.column_stack([ends, np.full(3, row * _RUG_STEP)])
        # All outlines run the same way round, or their fills would cancel where they overlap.
        directions[:, 1] *= np.sign(np.linalg.det(directions))
        return self._to_picture(
            middle + circle(_DEVIATIONS, 90 if row == 2 else 28) @ (directions * lengths).T
        )
