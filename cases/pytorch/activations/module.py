import torch
from torch import nn


class Activations(nn.Module):
    def forward(self, x):
        return torch.tanh(torch.sigmoid(nn.functional.silu(nn.functional.gelu(x))))


def build():
    return Activations()
