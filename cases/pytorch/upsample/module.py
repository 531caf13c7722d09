from torch import nn


class Upsample(nn.Module):
    def forward(self, x):
        return nn.functional.interpolate(x, size=(6, 6), mode="bilinear", align_corners=False)


def build():
    return Upsample()
