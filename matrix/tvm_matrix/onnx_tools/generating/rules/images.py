"""These rules are for operators that sample an image at computed places."""

from tvm_matrix.onnx_tools.generating.calls import each, form, rules
from tvm_matrix.onnx_tools.generating.operands import data, fed, setting

_IMAGE = data(1, 2, 4, 5)
_NOTHING = setting([], "float32")
_UNEVEN = setting([1.0, 1.0, 1.5, 0.6])
_SIZES = {"scales": None, "sizes": setting([1, 2, 7, 3])}
_ROI = setting([0.0, 0.0, 0.25, 0.2, 1.0, 1.0, 0.75, 1.2], "float32")
_CROP = {"coordinate_transformation_mode": "tf_crop_and_resize", "roi": _ROI, "mode": "linear", **_SIZES}
_COORDINATES = ("asymmetric", "align_corners", "pytorch_half_pixel")

RULES = {
    **rules(
        "Resize",
        "combines",
        {
            "x": _IMAGE,
            "scales": setting([1.0, 1.0, 2.0, 3.0]),
            "where_needed": {"roi": _NOTHING, "scales": _NOTHING},
        },
        each("mode", "linear"),
        each("mode", "cubic", since=11),
        form("uneven-scales", scales=_UNEVEN, since=11),
        form("linear-with-uneven-scales", scales=_UNEVEN, mode="linear", since=11),
        form("sizes", scales=None, sizes=setting([1, 2, 8, 3])),
        form("linear-with-sizes", mode="linear", **_SIZES),
        form(
            "to-one-pixel",
            mode="linear",
            scales=None,
            sizes=setting([1, 2, 1, 1]),
            coordinate_transformation_mode="pytorch_half_pixel",
        ),
        each("coordinate_transformation_mode", *_COORDINATES, mode="linear", **_SIZES),
        each(
            "coordinate_transformation_mode", "half_pixel_symmetric", mode="linear", scales=_UNEVEN, since=19
        ),
        each("coordinate_transformation_mode", "tf_half_pixel_for_nn", since=11, until=12),
        form("crop-and-resize", **_CROP),
        each("extrapolation_value", 9.0, **_CROP),
        each(
            "nearest_mode",
            "floor",
            "ceil",
            "round_prefer_ceil",
            "round_prefer_floor",
            scales=setting([1.0, 1.0, 2.0, 4.0]),
            coordinate_transformation_mode="asymmetric",
        ),
        each("cubic_coeff_a", -0.5, mode="cubic"),
        each("exclude_outside", 1, mode="cubic"),
        each("antialias", 1, mode="linear", scales=setting([1.0, 1.0, 0.5, 0.6])),
        each("axes", [2, 3], [-1, -2], scales=setting([2.0, 3.0])),
        each(
            "keep_aspect_ratio_policy",
            "not_larger",
            "not_smaller",
            axes=[2, 3],
            scales=None,
            sizes=setting([8, 15]),
        ),
        form("channels-last", scales=setting([1.0, 2.0, 2.0, 1.0])),
        form("matrix", x=data(3, 4), scales=setting([2.0, 2.0])),
        form("one-axis", x=data(1, 2, 4), scales=setting([1.0, 1.0, 2.0]), mode="linear"),
        form("three-axes", x=data(1, 2, 2, 3, 2), scales=setting([1.0, 1.0, 2.0, 1.0, 3.0]), mode="linear"),
    ),
    **rules(
        "Upsample",
        "combines",
        {"x": _IMAGE, "scales": setting([1.0, 1.0, 2.0, 3.0]), "since": 7},
        each("mode", "linear"),
        form("uneven-scales", scales=setting([1.0, 1.0, 1.5, 2.0])),
        form("one-axis", x=data(1, 2, 4), scales=setting([1.0, 1.0, 2.0])),
        form("three-axes", x=data(1, 2, 2, 3, 2), scales=setting([1.0, 1.0, 2.0, 1.0, 3.0])),
    ),
    **rules(
        "GridSample",
        "combines",
        {"x": _IMAGE, "grid": data(1, 3, 2, 2, domain="unit")},
        each("mode", "nearest"),
        each("mode", "bicubic", until=19),
        each("mode", "linear", "cubic", since=20),
        each("padding_mode", "zeros", "border", "reflection", grid=data(1, 3, 2, 2)),
        each("align_corners", 1),
        form("three-axes", x=data(1, 2, 3, 4, 3), grid=data(1, 2, 2, 2, 3, domain="unit"), since=20),
    ),
    **rules(
        "AffineGrid",
        "combines",
        {"theta": data(2, 2, 3), "size": setting([2, 3, 4, 5])},
        each("align_corners", 1),
        form("one-pixel", size=setting([2, 3, 1, 1])),
        form("three-axes", theta=data(2, 3, 4), size=setting([2, 1, 2, 3, 4])),
    ),
    **rules(
        "RoiAlign",
        "combines",
        {
            "x": data(2, 2, 5, 6),
            "rois": fed([[0.5, 1.0, 4.0, 3.5], [1.0, 0.25, 2.5, 4.0]]),
            "batch_indices": fed([1, 0]),
        },
        each("output_height", 2),
        each("output_width", 3),
        each("sampling_ratio", 2),
        each("spatial_scale", 0.5),
        each("mode", "max"),
        each("coordinate_transformation_mode", "output_half_pixel"),
        form("past-the-edge", rois=fed([[-2.0, -1.5, 4.0, 3.5], [3.0, 2.0, 8.0, 7.0]])),
    ),
    **rules(
        "MaxRoiPool",
        "combines",
        {
            "x": data(2, 2, 6, 6),
            "rois": fed([[1.0, 0.0, 0.0, 3.0, 3.0], [0.0, 2.0, 2.0, 5.0, 5.0]]),
            "pooled_shape": [2, 2],
        },
        each("spatial_scale", 0.5),
        each("pooled_shape", [1, 3]),
    ),
}
