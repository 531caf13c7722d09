from tvm import IRModule, relay


def build():
    signal = relay.var("signal", shape=(1000,), dtype="float32")
    half = relay.const(0.5)
    ratio = signal / (relay.const(1.0) + relay.abs(signal))
    return relay.Function([signal], half + half * ratio)


def run(program, inputs, target, device):
    call = relay.Call(program, [relay.const(inputs[0])])
    return relay.create_executor("debug", IRModule(), device, target).evaluate(call)
