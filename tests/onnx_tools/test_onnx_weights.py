"""A large model's weights stay in one file, which requests and results only name."""

import numpy as np
import onnx
import pytest

from tests.triage.models import heavy_model
from tvm_matrix.errors import BadInput
from tvm_matrix.onnx_tools.onnx_models import load_detached, load_model
from tvm_matrix.onnx_tools.onnx_weights import save_model, weights_of

pytestmark = pytest.mark.usefixtures("own_folder")


def weight(model):
    return onnx.numpy_helper.to_array(model.graph.initializer[0])


@pytest.mark.parametrize("external", [False, True])
def test_the_graph_is_small_and_saves_whole_again(tmp_path, external):
    onnx.save(heavy_model(), tmp_path / "m.onnx", save_as_external_data=external, location="w.bin")
    model = load_detached(tmp_path / "m.onnx")
    assert model.ByteSize() < 1000 and weights_of(model).size == weight(heavy_model()).nbytes
    save_model(model, tmp_path / "again.onnx")
    assert np.array_equal(weight(onnx.load(tmp_path / "again.onnx")), weight(heavy_model()))


def test_external_data_may_be_behind_a_link_but_not_cut_short(tmp_path):
    onnx.save(heavy_model(), tmp_path / "m.onnx", save_as_external_data=True, location="w.bin")
    (tmp_path / "w.bin").rename(blob := tmp_path / "blob")
    (tmp_path / "w.bin").symlink_to(blob)
    assert np.array_equal(weight(load_model(tmp_path / "m.onnx")), weight(heavy_model()))
    blob.write_bytes(b"1234")
    with pytest.raises(BadInput, match=r"w\.bin is cut short"):
        load_detached(tmp_path / "m.onnx")


@pytest.mark.parametrize("absolute", [False, True])
def test_external_data_cannot_name_a_file_outside_the_models_folder(tmp_path, absolute):
    model = heavy_model()
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, location="w.bin")
    model = onnx.load(tmp_path / "m.onnx", load_external_data=False)
    model.graph.initializer[0].external_data[0].value = str(tmp_path / "w.bin") if absolute else "../w.bin"
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner" / "m.onnx").write_bytes(model.SerializeToString())
    with pytest.raises(BadInput, match="outside the model's folder"):
        load_detached(tmp_path / "inner" / "m.onnx")
