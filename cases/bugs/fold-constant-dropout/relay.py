import numpy as np
import tvm
from tvm import relay


def build():
    x = relay.var("x", shape=(3,))
    offset = relay.nn.dropout(relay.const(np.ones(3, "float32")), rate=0.5)
    module = tvm.IRModule.from_expr(relay.Function([x], x + offset))
    return relay.transform.FoldConstant()(relay.transform.InferType()(module))
