import torch
from torch import nn


class Attention(nn.Module):
    def forward(self, query, key, value):
        scores = torch.matmul(query, key.transpose(1, 2)) / 2.0
        return torch.matmul(nn.functional.softmax(scores, dim=-1), value)


def build():
    return Attention()
