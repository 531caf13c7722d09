from torch import nn


def build():
    norm = nn.BatchNorm2d(3)
    # The initial ones and zeros would hide a lost parameter.
    for value in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
        nn.init.uniform_(value, 0.5, 1.5)
    return nn.Sequential(norm)
