"""Writes the files in this folder, with the libraries that users write theirs with: numpy, onnx and safetensors."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from safetensors.numpy import save_file

grid = np.arange(24).reshape(2, 3, 4)
dtypes = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64".split()
np.savez_compressed("little-endian.npz", **{name: grid.astype(name) for name in dtypes})
np.savez_compressed(
    "big-endian-fortran.npz",
    **{name: np.asfortranarray(grid.astype(np.dtype(name).newbyteorder(">"))) for name in dtypes},
)
save_file({name: grid.astype(name) for name in dtypes}, "dtypes.safetensors", {"step": "7"})
for version in (1, 2, 3):
    with open(f"version-{version}.npy", "wb") as file:
        np.lib.format.write_array(file, grid.astype("float32"), (version, 0))
np.savez("unnamed.npz", np.float64(2.5), np.zeros((0, 3)))
np.save("complex.npy", np.array([1j]))
np.save("objects.npy", np.array([{}], dtype=object))

x = np.array([[1.0, 2.0, 3.0], [-1.0, 0.0, -2.0]])
np.save("x.npy", x)
onnx.save_tensor(numpy_helper.from_array(x.astype("float32")), "x.pb")


def model(last="Relu", output="y"):
    """y = relu(x @ [[1, 0], [0, 1], [1, 1]] + 0.5), for any number of rows."""
    port = lambda name, width: helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["rows", width])
    weights = {"w": [[1, 0], [0, 1], [1, 1]], "b": [0.5, 0.5]}
    nodes = [
        helper.make_node("MatMul", ["x", "w"], ["product"]),
        helper.make_node("Add", ["product", "b"], ["sum"]),
        helper.make_node(last, ["sum"], [output], name="last"),
    ]
    initializers = [numpy_helper.from_array(np.float32(value), name) for name, value in weights.items()]
    graph = helper.make_graph(nodes, "affine", [port("x", 3)], [port(output, 2)], initializers)
    return helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 18)])


onnx.save(model(), "affine.onnx")
onnx.save(model(last="Frobnicate"), "unsupported.onnx")
onnx.save(model(output="../<img src=x>\x1b[2J"), "odd-name.onnx")

Path("external.data").unlink(missing_ok=True)
onnx.save(model(), "external.onnx", save_as_external_data=True, location="external.data", size_threshold=0)
escaping = onnx.load("external.onnx", load_external_data=False)
for tensor in escaping.graph.initializer:
    tensor.external_data[0].value = "../external.data"
Path("escaping.onnx").write_bytes(escaping.SerializeToString())
