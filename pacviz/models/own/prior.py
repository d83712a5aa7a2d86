"""A private copy of a user's module, as the prior of a posterior over its weights."""

import copy
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm
from torch.nn.parameter import is_lazy

from pacviz.util.errors import InputError, described

_MEAN, _FIXED = "mean/", "fixed/"


class Prior(nn.Module):
    """The prior N(m₀, σ₀²I) around the trainable parameters m₀ of a module, with the rest of that module.

    Every tensor of the module is a buffer here, which `to` moves and `state_dict` saves but no optimiser
    sees. The name of a trainable parameter begins with "mean/". Frozen parameters and the module's own
    buffers begin with "fixed/": they stand outside the KL, so they must never change.

    The methods take weights as one vector of *offsets* from m₀, in units of σ₀.
    """

    def __init__(self, module: nn.Module, sigma0: float) -> None:
        super().__init__()
        _check(module)
        self.sigma0 = sigma0
        template = copy_of(module)
        # The template is never run, so it keeps nothing from training, not even in a plain attribute. The
        # tuple keeps torch from listing its layers and parameters as the posterior's.
        self._template = (template,)
        self._originals: dict[str, Tensor] = {}  # The template's tensor for each buffer. Tied ones share one.
        for name, tensor in chain(template.named_parameters(), template.named_buffers()):
            is_drawn = isinstance(tensor, nn.Parameter) and tensor.requires_grad
            key = (_MEAN if is_drawn else _FIXED) + name.replace(".", "/")
            self._originals[key] = tensor
            self.register_buffer(key, tensor.detach())
        keys = {id(tensor): key for key, tensor in self._originals.items()}
        self._places = {name: keys[id(tensor)] for name, tensor in _places(template).items()}
        self._running: dict[bool, nn.Module] = {}  # The copies that `run` calls, in train and in eval mode.

    @property
    def means(self) -> dict[str, Tensor]:
        """The trainable parameters m₀, in the order of the offsets."""
        return {key: tensor for key, tensor in self.named_buffers() if key.startswith(_MEAN)}

    def run(self, offsets: Tensor, training: bool, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Call the module with these weights. Whatever it writes to its buffers is thrown away."""
        if training not in self._running:
            self._running[training] = _running_copy(self._template[0], training)
        tensors = self._tensors(offsets)
        by_place = {name: tensors[key] for name, key in self._places.items()}
        return torch.func.functional_call(self._running[training], by_place, args, kwargs, tie_weights=False)

    def network(self, offsets: Tensor) -> nn.Module:
        """Return a new copy of the module with these weights, in eval mode."""
        tensors = self._tensors(offsets)
        for key, original in self._originals.items():
            if isinstance(original, nn.Parameter):
                tensors[key] = nn.Parameter(tensors[key], original.requires_grad)
        replaced = {id(original): tensors[key] for key, original in self._originals.items()}
        return copy.deepcopy(self._template[0], replaced).eval()

    def extra_repr(self) -> str:
        count = sum(mean.numel() for mean in self.means.values())
        return f"{type(self._template[0]).__name__}, weights={count}, sigma0={self.sigma0:g}"

    def get_extra_state(self) -> Tensor:
        """σ₀ is no buffer, which `half()` would round."""
        return torch.tensor(self.sigma0, dtype=torch.float64)

    def set_extra_state(self, state: Tensor) -> None:
        self.sigma0 = float(state)

    def __getstate__(self) -> dict[str, Any]:
        # A copy that has run may hold tensors with gradients, which torch cannot copy.
        return {**super().__getstate__(), "_running": {}}  # type: ignore[no-untyped-call]

    def _tensors(self, offsets: Tensor) -> dict[str, Tensor]:
        """Return a new tensor for each buffer. The weights are added up in the precision of the offsets."""
        means = self.means
        tensors = {key: tensor.clone() for key, tensor in self.named_buffers() if key not in means}
        parts = offsets.split([mean.numel() for mean in means.values()])
        for (key, mean), part in zip(means.items(), parts, strict=True):
            weights = mean.to(part.device).to(part.dtype) + self.sigma0 * part.view(mean.shape)
            tensors[key] = weights.to(mean.dtype).to(mean.device)
        return tensors


def copy_of(module: nn.Module) -> nn.Module:
    """Return a deep copy, even of a layer that keeps a computed weight, as `nn.utils.weight_norm` does."""
    values = (value for layer in module.modules() for value in vars(layer).values())
    computed = (value for value in values if isinstance(value, Tensor) and not value.is_leaf)
    return copy.deepcopy(module, {id(tensor): tensor.detach().clone() for tensor in computed})


def _places(module: nn.Module) -> dict[str, Tensor]:
    """Return every attribute that holds a parameter or a buffer. A layer that is used twice comes once."""
    return {
        name: tensor
        for prefix, layer in module.named_modules()
        for members in (layer.named_parameters, layer.named_buffers)
        for name, tensor in members(prefix, recurse=False, remove_duplicate=False)
    }


def _running_copy(template: nn.Module, training: bool) -> nn.Module:
    """Return a copy in this mode, to be called with drawn weights.

    A layer with buffers stays in eval mode, to act as it will in the certified generator.
    """
    with torch.inference_mode(False):  # The copy is trained later, even if its first call is only a look.
        module = copy_of(template).train(training)
    for layer in module.modules():
        if list(layer.buffers(recurse=False)):
            layer.training = False
        if list(layer.parameters(recurse=False)):
            layer.register_forward_pre_hook(_refuse_undrawn_weights)
    return module


def _refuse_undrawn_weights(layer: nn.Module, args: Any) -> None:
    """Refuse to run a layer after `functional_call` has put the prior's parameters back in it."""
    if isinstance(next(layer.parameters(recurse=False)), nn.Parameter):
        raise InputError(
            "A layer ran again after the posterior's call had ended, as gradient checkpointing makes it do, "
            "so its gradients would be wrong. Turn checkpointing off in the module, and checkpoint the whole "
            "posterior instead."
        )


def _check(module: nn.Module) -> None:
    if not isinstance(module, nn.Module):
        raise InputError(f"Posterior takes a torch.nn.Module, not {described(module)}.")
    for layer in module.modules():
        kind = type(layer).__name__
        if isinstance(layer, Prior):
            raise InputError("The module is or holds a Posterior already; wrap a plain module once.")
        if isinstance(layer, torch.jit.ScriptModule | nn.DataParallel):
            raise InputError(f"torch cannot swap the weights of a {kind}; wrap the plain module.")
        if isinstance(layer, _BatchNorm) and layer.running_mean is None:
            raise InputError(
                f"A {kind} without running statistics makes the samples of a batch depend on each other; "
                "give it track_running_stats=True."
            )
    if any(map(is_lazy, chain(module.parameters(), module.buffers()))):
        raise InputError("The module has lazy layers with no weights yet; call it once before wrapping it.")
    trainable = {name: each for name, each in module.named_parameters() if each.requires_grad}
    if not any(each.numel() for each in trainable.values()):
        raise InputError("The module has no trainable parameter; call its requires_grad_() first.")
    for name, parameter in trainable.items():
        if parameter.is_complex() or not parameter.isfinite().all():
            raise InputError(f"The parameter {name!r} must hold finite real numbers, to be a prior's mean.")
