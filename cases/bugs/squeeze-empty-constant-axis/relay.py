import numpy as np
import tvm
from tvm import relay


def build():
    x = relay.var("x", shape=(1, 1, 1, 1, 1, 2, 1, 3, 4, 5))
    same = relay.squeeze(x, axis=relay.Constant(tvm.nd.array(np.array([], "int64"))))
    return relay.Function([x], same)
