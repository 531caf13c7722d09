import torch
from torch import nn


class Reductions(nn.Module):
    def forward(self, x):
        return torch.sum(x, dim=1), x.mean(dim=2, keepdim=True)


def build():
    return Reductions()
