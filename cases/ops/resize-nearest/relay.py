from tvm import relay


def build():
    x = relay.var("x", shape=(1, 2, 2, 3), dtype="float32")
    resize = relay.image.resize2d if hasattr(relay.image, "resize2d") else relay.image.resize
    return relay.Function(
        [x], resize(x, (4, 6), method="nearest_neighbor", coordinate_transformation_mode="asymmetric")
    )
