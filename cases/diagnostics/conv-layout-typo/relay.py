from tvm import relay


def build():
    image = relay.var("image", shape=(1, 3, 37, 53), dtype="float32")
    stem_w = relay.var("stem_w", shape=(11, 3, 3, 3), dtype="float32")
    out = relay.nn.conv2d(image, stem_w, data_layout="NCWX")  # the mistake
    return relay.Function([image, stem_w], out)
