import numpy as np
from tvm import relay


def build():
    hidden = relay.var("hidden", shape=(37, 53), dtype="float32")
    gains = np.ones(53, "float32")
    out = relay.multiply(hidden, gains)  # the mistake
    return relay.Function([hidden], out)
