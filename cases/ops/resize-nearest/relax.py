import casekit
from tvm import relax


def build():
    x = casekit.relax_var("x", (1, 2, 2, 3), "float32")
    return casekit.relax_module(
        [x],
        lambda builder: relax.op.image.resize2d(
            x,
            (4, 6),
            method="nearest_neighbor",
            coordinate_transformation_mode="asymmetric",
            rounding_method="floor",
        ),
    )
