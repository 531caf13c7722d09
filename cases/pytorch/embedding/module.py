from torch import nn


def build():
    return nn.Sequential(nn.Embedding(5, 4))
