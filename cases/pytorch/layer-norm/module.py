from torch import nn


def build():
    norm = nn.LayerNorm(8)
    # The initial ones and zeros would hide a lost parameter.
    for value in (norm.weight, norm.bias):
        nn.init.uniform_(value, 0.5, 1.5)
    return nn.Sequential(norm)
