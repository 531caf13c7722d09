from tvm import relay


def build():
    image = relay.var("image", shape=(11, 37, 53), dtype="float32")
    out = relay.transpose(image, axes=[0, 2, 2])  # the mistake
    return relay.Function([image], out)
