import numpy as np
import tvm
from tvm import relay


def build():
    x = relay.var("x", shape=(1, 1, 1, 1, 5, 2, 1, 3, 4, 5))
    bias = relay.var("bias", shape=(5,))
    same = relay.squeeze(x, axis=relay.Constant(tvm.nd.array(np.array([], "int64"))))
    return relay.Function([x, bias], relay.nn.bias_add(same, bias, axis=4))
