"""A GPU imitated on the CPU, as strict as Apple's (MPS). Its tensors say that they are on the device "meta".

It refuses float64, NumPy's view of a tensor, tensors of two devices in one operation, and every operation for
which torch's own table lists no MPS kernel.
"""

import re
from functools import cache
from importlib.resources import files

import torch
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only

DEVICE = torch.device("meta")
TABLE = files("torchgen") / "packaged/ATen/native/native_functions.yaml"
# The linear algebra that the installed torch may have on MPS, but the oldest that pacviz allows has not.
_NEWER_THAN_2_9 = {"linalg_qr", "linalg_householder_product", "linalg_lu", "cholesky_inverse", "vdot"}
_TAKE_CPU_TENSORS_TOO = {"_to_copy", "copy_", "index", "index_put", "index_put_", "_index_put_impl_"}


@cache
def _table():
    return dict(re.findall(r"^- func: ([\w.]+)\(.*\n((?:  .*\n)*)", TABLE.read_text("utf-8"), re.MULTILINE))


def has_mps_kernel(name):
    entry = re.sub("#.*", "", _table()[name])
    if name in _NEWER_THAN_2_9:
        return False
    if re.search(r"\bMPS\b", entry):
        return True
    if delegate := re.search(r"structured_delegate: (\S+)", entry):
        return has_mps_kernel(delegate[1])
    return "Composite" in entry or "dispatch:" not in entry


class GpuTensor(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, held):
        layout = {"strides": held.stride(), "storage_offset": held.storage_offset(), "dtype": held.dtype}
        with torch.inference_mode(held.is_inference()):
            tensor = torch.Tensor._make_wrapper_subclass(cls, held.shape, device=DEVICE, **layout)
        tensor.held = held
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return ImitatedGpu().__torch_dispatch__(operation, types, args, kwargs)

    def __deepcopy__(self, memo):
        copy = self.detach().clone()
        return torch.nn.Parameter(copy) if isinstance(self, torch.nn.Parameter) else copy


class ImitatedGpu(TorchDispatchMode):
    """While this mode is on, tensors can be moved to `DEVICE`, and computed with there."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        on_gpu = [tensor for tensor in tensors if isinstance(tensor, GpuTensor)]
        target = kwargs.get("device")
        if not on_gpu and target != DEVICE:
            return operation(*args, **kwargs)
        name = operation.name().removeprefix("aten::")
        if name not in _table() or "dispatch:" not in _table()[name]:  # It may consist of other operations.
            with self:
                if (result := operation.decompose(*args, **kwargs)) is not NotImplemented:
                    return result
        assert has_mps_kernel(name), f"MPS has no {name}"
        if name.partition(".")[0] not in _TAKE_CPU_TENSORS_TOO:
            assert all(isinstance(t, GpuTensor) or t.ndim == 0 for t in tensors), f"{name} mixes two devices"

        held, options = tree_map_only(GpuTensor, lambda tensor: tensor.held, (args, kwargs))
        result = operation(*held, **options | ({"device": torch.device("cpu")} if target else {}))
        results = [leaf for leaf in tree_leaves(result) if isinstance(leaf, torch.Tensor)]
        assert all(tensor.dtype != torch.float64 for tensor in results), f"{name} makes float64"
        if target not in (None, DEVICE) or (name == "copy_" and not isinstance(args[0], GpuTensor)):
            return result
        return return_and_correct_aliasing(
            operation, args, kwargs, tree_map_only(torch.Tensor, GpuTensor, result)
        )
