"""The pictures of a model of images.

A *frame* is a run's measurements at one step of training. A *scene* is one of the pictures that a lab
offers.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pacviz.runs.disk.folder import RunFolder
from pacviz.util.arrays import Bytes
from pacviz.util.image_sheets import data_uri, sheet
from pacviz.util.text import Json
from pacviz.views.panel.about import ABOUT_IMAGES
from pacviz.views.panel.scene import Scenes

_ACROSS = 6
_PAIRS_ACROSS = 4


class ImageScenes:
    """The scenes of a model that generates images. `figures` and `patches` work as in `Scenes`."""

    def __init__(self, data: Bytes) -> None:
        self.data = data

    def figures(self, arrays: Mapping[str, Any]) -> list[Json]:
        """Return the scenes' figures, with only real images drawn. `patches` adds the model's images."""
        scenes = [_figure("Samples", "generated", "From the same latent points at every step")]
        if "reconstructed" in arrays:
            scenes.append(_figure("Reconstructions", "reconstructed", "A fit image, then its reconstruction"))
        scenes += [
            _figure("Nearest", "nearest", "A sample, then its nearest training image"),
            _figure("Data", "data", "Fit images", source=data_uri(sheet(self.data, _ACROSS))),
        ]
        return scenes

    def patches(self, arrays: Mapping[str, Any]) -> Json:
        """Return one frame's grids of images, each under the name of the Plotly trace that shows it."""
        sheets = {
            "generated": sheet(arrays["generated"], _ACROSS),
            "nearest": _pairs(arrays["generated"], arrays["nearest"]),
        }
        if "reconstructed" in arrays:
            sheets["reconstructed"] = _pairs(self.data, arrays["reconstructed"])
        return {"traces": {name: {"source": data_uri(one)} for name, one in sheets.items()}, "titles": {}}


def scenes_of(run: RunFolder, columns: tuple[int, ...] | None = None) -> Scenes | ImageScenes:
    """Return the scenes that suit the run's data: grids of images for image data, or else scatter plots."""
    data = run.shown_data()
    return ImageScenes(data) if run.plan.space.is_image else Scenes(run.plan, data, columns)


def samples_figure(generated: Bytes) -> Json:
    """Return a figure that shows generated images in a grid."""
    figure = _figure("Samples", "generated", "", source=data_uri(sheet(generated, _ACROSS)))
    margin = {"l": 0, "r": 0, "t": 28, "b": 4}
    return {"data": figure["data"], "layout": figure["layout"] | {"margin": margin}}


def side_by_side(images: Bytes, caption: str) -> Json:
    """Return a figure of the images in one row, with a grey border that shows on a white page."""
    framed = np.pad(sheet(images, len(images)), 1, constant_values=128)
    return _figure("Images", "images", caption, source=data_uri(framed))


def _pairs(left: Bytes, right: Bytes) -> Bytes:
    return sheet(np.stack([left, right], axis=1), _PAIRS_ACROSS)


def _figure(name: str, trace: str, caption: str, **fixed: str) -> Json:
    bare = {"ticks": "", "showticklabels": False, "showgrid": False, "zeroline": False, "constrain": "domain"}
    return {
        "name": name,
        "about": ABOUT_IMAGES.get(name, ""),
        "alt": f"a grid of images. {caption}",
        "data": [{"type": "image", "name": trace, "hoverinfo": "skip", **fixed}],
        "layout": {
            "xaxis": bare | {"title": {"text": caption, "standoff": 2, "font": {"size": 13}}},
            "yaxis": bare,
            "margin": {"l": 0, "r": 0, "t": 4, "b": 26},
        },
    }
