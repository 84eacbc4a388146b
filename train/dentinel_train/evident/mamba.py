"""Mamba-2 (Dao and Gu, 2024) in plain PyTorch, so that it trains on any device and exports to ONNX."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

EXPANSION, STATE, KERNEL = 2, 64, 4


def scan(x: Tensor, log_decay: Tensor, write: Tensor, read: Tensor) -> Tensor:
    """Solves h[t] = decay[t] h[t-1] + x[t] write[t], y[t] = h[t] read[t] for all t at once.

    This is the model's dual form, a masked attention. It is quadratic, but a bottleneck has a few hundred places.
    x is [batch, time, head, channel], log_decay [batch, time, head], write and read [batch, time, state].
    """
    elapsed = log_decay.transpose(1, 2).cumsum(2)
    time = torch.arange(x.shape[1], device=x.device)
    decay = (elapsed[..., None] - elapsed[:, :, None]).masked_fill(time[:, None] < time, -math.inf).exp()
    attention = decay * (read @ write.transpose(1, 2))[:, None]
    return (attention @ x.transpose(1, 2)).transpose(1, 2)


class Mamba2(nn.Module):
    """Mixes a sequence of shape [batch, time, width]."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.inner = EXPANSION * width
        self.heads = self.inner // math.gcd(self.inner, 64)
        mixed = self.inner + 2 * STATE
        self.project = nn.Linear(width, self.inner + mixed + self.heads, bias=False)
        self.convolve = nn.Conv1d(mixed, mixed, KERNEL, groups=mixed)
        step = torch.empty(self.heads).uniform_(math.log(1e-3), math.log(1e-1)).exp()
        self.step_bias = nn.Parameter(step.expm1().log())
        self.log_rate = nn.Parameter(torch.empty(self.heads).uniform_(1, 16).log())
        self.skip = nn.Parameter(torch.ones(self.heads))
        self.scale = nn.Parameter(torch.ones(self.inner))
        self.out = nn.Linear(self.inner, width, bias=False)

    def forward(self, sequence: Tensor) -> Tensor:
        gate, mixed, step = self.project(sequence).split([self.inner, self.inner + 2 * STATE, self.heads], 2)
        mixed = self.convolve(functional.pad(mixed.transpose(1, 2), (KERNEL - 1, 0))).transpose(1, 2)
        x, write, read = functional.silu(mixed).split([self.inner, STATE, STATE], 2)
        x = x.reshape(x.shape[0], -1, self.heads, self.inner // self.heads)
        step = functional.softplus(step + self.step_bias)
        y = scan(x * step[..., None], -step * self.log_rate.exp(), write, read) + x * self.skip[:, None]
        y = y.flatten(2) * functional.silu(gate)
        return self.out(y * (y.square().mean(2, keepdim=True) + 1e-5).rsqrt() * self.scale)


class MambaLayer(nn.Module):
    """Reads a feature map as one sequence."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm, self.mamba = nn.LayerNorm(width), Mamba2(width)

    def forward(self, features: Tensor) -> Tensor:
        # The decays need full precision.
        with torch.autocast(features.device.type, enabled=False):
            sequence = self.mamba(self.norm(features.float().flatten(2).transpose(1, 2)))
        return sequence.transpose(1, 2).reshape(features.shape)
