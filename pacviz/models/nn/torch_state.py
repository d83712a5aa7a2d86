"""Context managers that make training repeatable, whatever torch settings the caller has changed."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
import torch


@contextmanager
def plain_torch() -> Iterator[None]:
    """Use torch's defaults: gradients on, full single precision, tensors on the CPU.

    Restore the caller's afterwards.
    """
    with ExitStack() as undo:
        undo.enter_context(torch.inference_mode(False))
        undo.enter_context(torch.enable_grad())
        undo.enter_context(torch.autograd.set_detect_anomaly(False))
        undo.enter_context(np.errstate(all="warn", under="ignore"))
        for device in ("cpu", "cuda", "mps"):
            if torch.is_autocast_enabled(device):
                undo.enter_context(torch.autocast(device, enabled=False))
        if torch.get_default_device().type != "cpu":  # This context slows every call.
            undo.enter_context(torch.device("cpu"))
        undo.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_default_dtype(torch.float32)
        for name in ("matmul", "conv"):
            operation = getattr(torch.backends.mkldnn, name)
            undo.callback(setattr, operation, "fp32_precision", operation.fp32_precision)
            operation.fp32_precision = "ieee"
        yield


@contextmanager
def repeatable(device: torch.device) -> Iterator[None]:
    """Make a CUDA device repeat its results, by deterministic algorithms and full single precision.

    TF32 is switched off, since `verify` could not match numbers that were computed with its ten bits.
    """
    with ExitStack() as undo:
        if device.type == "cuda":
            os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # Read as cuBLAS starts.
            cuda, cudnn = torch.backends.cuda, torch.backends.cudnn
            for owner, name, value in (
                (cuda.matmul, "fp32_precision", "ieee"),
                (cudnn.conv, "fp32_precision", "ieee"),  # type: ignore[attr-defined]
                (cudnn, "benchmark", False),
            ):
                undo.callback(setattr, owner, name, getattr(owner, name))
                setattr(owner, name, value)
            if not torch.are_deterministic_algorithms_enabled():
                torch.use_deterministic_algorithms(True, warn_only=True)
                undo.callback(torch.use_deterministic_algorithms, False)
            undo.callback(torch.cuda.empty_cache)  # An idle worker must leave the memory to the next.
        yield
