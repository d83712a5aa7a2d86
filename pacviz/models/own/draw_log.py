"""Numbering the generators that were drawn from one posterior, since each gets its own share of δ."""

import uuid
from typing import Any

import torch
from torch import Tensor, nn

DIGEST_BYTES = 16
# The digests of each posterior's draws, in order, by the posterior's id. They are kept for the whole process,
# so that neither a copy of a posterior nor an older checkpoint starts to count again.
_DRAWS: dict[bytes, list[bytes]] = {}


class DrawLog(nn.Module):
    """The record of one posterior's draws. It is saved, loaded and copied with the posterior."""

    def __init__(self) -> None:
        super().__init__()
        self._id = uuid.uuid4().bytes

    def number(self, digest: bytes) -> int:
        """Enter a draw unless it is known, and return its number, counting from 1."""
        draws = _DRAWS.setdefault(self._id, [])
        if digest not in draws:
            draws.append(digest)
        return draws.index(digest) + 1

    def get_extra_state(self) -> Tensor:
        """Return a row of bytes for the id and for each draw. Every checkpoint format takes a tensor."""
        return torch.tensor([list(row) for row in (self._id, *_DRAWS.get(self._id, ()))], dtype=torch.uint8)

    def set_extra_state(self, state: Tensor) -> None:
        self._id, *digests = (bytes(row) for row in state.to(torch.uint8).tolist())
        for digest in digests:
            self.number(digest)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self.get_extra_state(),)


def _restored(state: Tensor) -> DrawLog:
    log = DrawLog()
    log.set_extra_state(state)
    return log
