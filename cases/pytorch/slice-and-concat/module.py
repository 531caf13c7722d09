import torch
from torch import nn


class SliceAndConcat(nn.Module):
    def forward(self, x):
        return torch.cat([x[:, 1::2], x[:, :2]], dim=1)


def build():
    return SliceAndConcat()
