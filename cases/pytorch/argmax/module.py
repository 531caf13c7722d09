import torch
from torch import nn


class Argmax(nn.Module):
    def forward(self, x):
        return torch.argmax(x, dim=1)


def build():
    return Argmax()
