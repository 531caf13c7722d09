from tvm import relay


def build():
    image = relay.var("image", shape=(1, 37, 53), dtype="float32")
    out = relay.nn.relu(image)
    return relay.Function([image], out)
