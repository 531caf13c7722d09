import tvm
from tvm import relay


def build():
    x = relay.var("x", shape=(2, 3))
    w = relay.var("w", shape=(4, 3))
    module = tvm.IRModule.from_expr(relay.Function([x, w], relay.nn.dense(x, w)))
    parser = relay if hasattr(relay, "fromtext") else tvm.parser
    return parser.fromtext(module.astext())
