"""The state that a link to the Certify page holds. Uploaded files are not part of a link."""

from typing import Literal

from pydantic import BaseModel

MOST_MODELS = 8


class CertifyView(BaseModel, frozen=True):
    source: Literal["samples", "runs"] = "samples"
    delta: Literal["0.1", "0.05", "0.01"] = "0.05"
    n: Literal["500", "4000", "16000"] = "4000"
    runs: tuple[str, ...] = (
        "example-wgan-ring",
        "example-wgan-ring-sigma-0.03",
        "example-wgan-ring-sigma-0.1",
    )
