// A convolution and its gradient, compiled to WebAssembly.
import { compile } from "residua";

const program = await compile(`
  def @energy(%image: Tensor[(1, 1, 3, 3), float32], %filter: Tensor[(1, 1, 2, 2), float32]) -> float32 {
    let %response = nn.relu(nn.conv2d(%image, %filter));
    sum(%response * %response)
  }

  def @main(%image: Tensor[(1, 1, 3, 3), float32], %filter: Tensor[(1, 1, 2, 2), float32]) {
    grad(@energy)(%image, %filter)
  }`);

const floats = (shape, ...data) => ({ dtype: "float32", shape, data: Float32Array.from(data) });
const image = floats([1, 1, 3, 3], 1, 2, 3, 4, 5, 6, 7, 8, 9);
const [energy, [, byFilter]] = program.run({ image, filter: floats([1, 1, 2, 2], -1, 0, 0, 1) });
console.log("energy", energy);
console.log("gradient by the filter", byFilter.data);
