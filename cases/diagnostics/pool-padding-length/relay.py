from tvm import relay


def build():
    image = relay.var("image", shape=(1, 3, 37, 53), dtype="float32")
    out = relay.nn.max_pool2d(image, pool_size=(2, 2), padding=(1, 1, 1))  # the mistake
    return relay.Function([image], out)
