"""Every kind of layer that has a proven Lipschitz bound, each as a map of 4 × 6 × 6 pictures."""

import torch
from torch import nn
from torch.nn import functional as F
from torch.nn.utils import parametrizations

from pacviz.models.modules import onto_ball
from pacviz.models.nn.dense import group_sort
from pacviz.models.nn.lipschitz import LipschitzNet
from pacviz.models.nn.ordinary import Constants, Function

SHAPE = (4, 6, 6)


class Forward(nn.Module):
    """A module whose `forward` is function(x, *parts)."""

    def __init__(self, function, *parts):
        super().__init__()
        self.function, self.parts = function, nn.ModuleList(parts)

    def forward(self, x):
        return self.function(x, *self.parts)


def of(function):
    return lambda: Forward(function)


def shaped(shape, layer):
    return nn.Sequential(nn.Flatten(), nn.Unflatten(1, shape), layer)


def batch_norm(kind=nn.BatchNorm2d):
    layer = kind(4)
    layer.running_mean.normal_(), layer.running_var.uniform_(0.1, 2), layer.weight.data.normal_()
    return layer


def hooked():
    layer = nn.Linear(6, 6)
    layer.register_forward_pre_hook(lambda _, inputs: 3 * inputs[0])
    layer.register_forward_hook(lambda _, inputs, output: 5 * output)
    return layer


class Louder(nn.ReLU):
    def forward(self, x):
        return 7 * super().forward(x)


def through_a_view(x):
    kept = x.clone()
    kept.flatten(1)[:, :50].mul_(9)
    kept[:, 3] = kept[:, 0]
    kept[:, 2, 0] = 1
    kept[:, 1] += kept[:, 1]
    return kept


def after_a_change(x, one, other):
    x = x.flatten(1).clone()
    return torch.cat([one(x), other(x.mul_(10))], dim=1)


def max_min(x):
    a, b = x.chunk(2, dim=1)
    return torch.cat([torch.max(a, b), torch.min(b, a)], dim=1)


def two_heads(x, one, other, between=lambda h: h):
    h = x.flatten(1)
    return torch.cat([one(h), other(between(h))], dim=1)


ACTIVATIONS = {
    "relu": lambda: nn.ReLU(inplace=True),
    "relu6": nn.ReLU6,
    "leaky": lambda: nn.LeakyReLU(2.5),
    "leaky, falling": lambda: nn.LeakyReLU(-1.5),
    "prelu": lambda: nn.PReLU(init=-3.0),
    "elu": lambda: nn.ELU(alpha=3.0),
    "selu": nn.SELU,
    "celu": lambda: nn.CELU(alpha=3.0),
    "gelu": nn.GELU,
    "gelu by tanh": lambda: nn.GELU("tanh"),
    "silu": nn.SiLU,
    "mish": nn.Mish,
    "softplus": lambda: nn.Softplus(beta=3),
    "sigmoid": nn.Sigmoid,
    "log sigmoid": nn.LogSigmoid,
    "tanh": nn.Tanh,
    "hardswish": nn.Hardswish,
    "hardsigmoid": nn.Hardsigmoid,
    "softshrink": nn.Softshrink,
    "abs": of(lambda x: -x.abs()),
    "clamp": of(lambda x: x.clamp(-1, 2).clamp_min(-0.5).clamp_max(1)),
    "sine": of(lambda x: torch.sin(3 * x)),
    "cosine": of(torch.cos),
    "subclass": Louder,
}
# These have a constant only on a bounded domain.
ON_A_DOMAIN = {
    "exp": of(lambda x: (x / 2).exp()),
    "expm1": of(lambda x: x.tanh().expm1()),
    "log": of(lambda x: (x.abs() + 0.3).log() + x.abs().log1p()),
    "roots": of(lambda x: (x.square() + 0.1).sqrt() - (x.abs() + 0.5).rsqrt()),
    "cube": of(lambda x: x.clamp(-2, 2) ** 3),
    "gate": of(lambda x: x * x.flip(1).sigmoid()),
    "quotient": of(lambda x: x.roll(1, 2) / (1 + x.abs()) + 2 / (-1 - x.relu())),
}
LINEAR = {
    "dense": lambda: nn.Sequential(nn.Flatten(), nn.Linear(144, 20)),
    "dense, on the last axis": lambda: nn.Linear(6, 5, bias=False),
    "dense, frozen": lambda: Forward(lambda x, a: a(x.mT), nn.Linear(6, 5, bias=False).requires_grad_(False)),
    "matrix on the left": lambda: Forward(lambda x, a: (a.weight @ x.flatten(1).T).T, nn.Linear(144, 9)),
    "two heads": lambda: Forward(two_heads, nn.Linear(144, 5), nn.Linear(144, 5)),
    "heads after a change": lambda: Forward(after_a_change, nn.Linear(144, 5), nn.Linear(144, 5)),
    "weight norm": lambda: parametrizations.weight_norm(nn.Linear(6, 6)),
    "spectral norm": lambda: parametrizations.spectral_norm(nn.Conv2d(4, 4, 3)),
    "spectral norm by a hook": lambda: nn.utils.spectral_norm(nn.Linear(6, 6)),
    "hooks": hooked,
    "convolution": lambda: nn.Conv2d(4, 3, 3, padding=1),
    "strided": lambda: nn.Conv2d(4, 6, (4, 3), stride=(2, 3), padding=2),
    "dilated": lambda: nn.Conv2d(4, 6, 2, stride=2, dilation=(2, 3), groups=2),
    **{
        mode: lambda mode=mode: nn.Conv2d(4, 2, 3, padding=2, padding_mode=mode)
        for mode in ("reflect", "replicate", "circular")
    },
    "same": lambda: nn.Conv2d(4, 4, 3, padding="same", groups=4),
    "transposed": lambda: nn.ConvTranspose2d(4, 6, 4, stride=2, padding=1, output_padding=1, groups=2),
    "transposed, from a point": lambda: shaped((144, 1, 1), nn.ConvTranspose2d(144, 2, 4)),
    "convolution in 1-D": lambda: shaped((4, 36), nn.Conv1d(4, 3, 5, 2, 3, padding_mode="reflect")),
    "transposed in 1-D": lambda: shaped((4, 36), nn.ConvTranspose1d(4, 3, 3, 2, dilation=2)),
    "convolution in 3-D": lambda: shaped(
        (1, 4, 6, 6), nn.Conv3d(1, 2, 2, padding=1, padding_mode="replicate")
    ),
    "batch norm": batch_norm,
    "batch norm in 1-D": lambda: shaped((4, 36), batch_norm(nn.BatchNorm1d)),
    "normalised convolution": lambda: nn.Sequential(nn.Conv2d(4, 4, 3), batch_norm()),
    "normalised transposed": lambda: nn.Sequential(nn.ConvTranspose2d(4, 4, 2, 2, groups=2), batch_norm()),
    "normalised input": lambda: nn.Sequential(batch_norm(), nn.Flatten(), nn.Linear(144, 7)),
    "dropout": lambda: nn.Sequential(nn.Dropout(0.5), nn.Dropout2d(0.5)),
    "average": lambda: nn.AvgPool2d(3, 2, 1, count_include_pad=False),
    "average in 3-D": lambda: nn.AvgPool3d(2, 1),
    "adaptive average": lambda: nn.Sequential(nn.AdaptiveAvgPool2d(4), nn.AdaptiveAvgPool3d(3)),
    "global average": lambda: nn.AdaptiveAvgPool2d(1),
    "sum": of(lambda x: x.sum(dim=1)),
    "nearest": lambda: nn.Upsample(scale_factor=1.5),
    "nearest exact": lambda: nn.Upsample(scale_factor=2, mode="nearest-exact"),
    "bilinear": lambda: nn.Upsample(scale_factor=2, mode="bilinear", align_corners=True),
    "linear": lambda: shaped((4, 36), nn.Upsample(50, mode="linear")),
    "trilinear": lambda: shaped((1, 4, 6, 6), nn.Upsample(5, mode="trilinear")),
    "nearest in 1-D": lambda: shaped((4, 36), nn.Sequential(nn.ReplicationPad1d(1), nn.Upsample(50))),
    "nearest in 3-D": lambda: shaped((1, 4, 6, 6), nn.Sequential(nn.ReflectionPad3d(1), nn.Upsample(7))),
    "gathering": of(lambda x: x.gather(1, torch.zeros(len(x), 3, 6, 6, dtype=torch.long))[...]),
    "pixel shuffle": lambda: nn.Sequential(nn.PixelShuffle(2), nn.PixelUnshuffle(3)),
    "padding": lambda: nn.ConstantPad2d((1, -1, 2, 0), 5.0),
    "reordering": of(lambda x: torch.stack(x.permute(0, 2, 1, 3).transpose(1, 3).unbind(1)[::-1], 2)),
    "repeating": of(lambda x: torch.cat([x.repeat(1, 2, 1, 1), x[:, :1].expand(-1, 3, -1, -1)], dim=1)),
    "picking": of(lambda x: x[:, [0, 0, 2]].index_select(2, torch.tensor([1, 1, 4])).unfold(3, 3, 1)),
    "splitting": of(lambda x: torch.cat(x.flatten(1).split([100, 44], 1)[::-1], 1)[:, None].squeeze(1)),
    "scaling": of(lambda x: torch.sub(1 - x / 0.3, x.float().double().detach(), alpha=2) * torch.arange(6.0)),
    "broadcast sum": of(lambda x: x + x[:, :1]),
    "in place": of(through_a_view),
}
OTHERS = {
    "max pool": lambda: nn.MaxPool2d(3, 1, 1),
    "max pool, dilated": lambda: nn.MaxPool2d(2, 2, dilation=2),
    "max pool in 1-D": lambda: shaped((4, 36), nn.MaxPool1d(3, 2)),
    "max pool in 3-D": lambda: nn.MaxPool3d(2),
    "adaptive max": lambda: nn.Sequential(nn.AdaptiveMaxPool2d((4, 13)), nn.AdaptiveMaxPool3d(3)),
    "extremes": of(lambda x: x.amax(1) + x.amin(1) + x.max(1).values - x.min(1).values),
    "sort": of(lambda x: x.sort(dim=1, descending=True).values),
    "max and min": of(max_min),
    "at least a constant": of(lambda x: torch.maximum(x, torch.zeros_like(x))),
    "softmax": lambda: nn.Softmax(dim=1),
    "residual": lambda: Forward(lambda x, layer: x + layer(F.gelu(x)), nn.Conv2d(4, 4, 3, padding=1)),
    "heads on two inputs": lambda: Forward(
        lambda x, *heads: two_heads(x, *heads, torch.abs), nn.Linear(144, 5), nn.Linear(144, 5)
    ),
    "group sort": lambda: Function(group_sort),
    "onto a ball": lambda: nn.Sequential(nn.Flatten(), Constants(onto_ball, 12.0)),
    "pacviz's network": lambda: nn.Sequential(nn.Flatten(), LipschitzNet([144, 9, 5], scale=3.0)),
}
LAYERS = ACTIVATIONS | ON_A_DOMAIN | LINEAR | OTHERS
