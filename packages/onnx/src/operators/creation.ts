// Tensors made from attributes and shapes.
import { isFloat, max, productOf, refuse } from "@residua/ir-core";
import { constantScalar, integerOf, numberOf } from "../graph/known.js";
import type { Value } from "../graph/value.js";
import { type Converters, converter, type Node, typeOfValue } from "../node.js";

function constant(node: Node): Value {
  const tensor = node.tensor("value") ?? node.tensor("sparse_value");
  if (tensor) return tensor;
  const { graph } = node;
  if (node.attribute("value_float")) return graph.scalar("float32", node.float("value_float"));
  if (node.attribute("value_int")) return graph.scalar("int64", node.exactInts("value_int")![0] ?? 0);
  if (node.attribute("value_floats")) return graph.vector("float32", node.floats("value_floats")!);
  return graph.vector("int64", node.exactInts("value_ints") ?? refuse("it has no value"));
}

function constantOfShape(node: Node): Value {
  const value = node.tensor("value") ?? node.graph.scalar("float32", 0);
  return value
    .scalar()
    .op("full", { shape: node.requiredIntegers("shape", 0) })
    .typed(typeOfValue(value));
}

function shape(node: Node): Value {
  const x = node.input(0);
  return node.graph.sizes(x.shape.slice(node.int("start", 0), node.int("end", x.rank)), "int64");
}

function range(node: Node): Value {
  const [start, limit, delta] = [node.input(0).scalar(), node.input(1).scalar(), node.input(2).scalar()];
  if (constantScalar(delta) === 0) refuse("the step is 0");
  const count = isFloat(start.dtype)
    ? limit.sub(start).div(delta).op("ceil")
    : start.sub(limit).binary("floor_divide", delta).op("negative");
  const steps = node.graph.arange(max(integerOf(count.cast("int64"), "the length of the range"), 0), start.dtype);
  const scaled = constantScalar(delta) === 1 ? steps : steps.mul(delta);
  return constantScalar(start) === 0 ? scaled : scaled.add(start);
}

/** For each element of a matrix, its column less its row. */
function diagonalsOf(x: Value): Value {
  const along = (axis: number) => x.graph.arange(x.extent(axis), "int32");
  return along(-1).sub(along(-2).unsqueeze(1));
}

function eyeLike(node: Node): Value {
  const type = node.elementType("dtype", typeOfValue(node.input(0)));
  return diagonalsOf(node.input(0)).eq(node.int("k", 0)).cast(type.computed).typed(type);
}

function triangle(node: Node): Value {
  const [x, k] = [node.input(0), node.optional(1)?.scalar()];
  const diagonals = k ? diagonalsOf(x).cast(k.dtype) : diagonalsOf(x);
  return x.where(node.flag("upper", true) ? diagonals.ge(k ?? 0) : diagonals.le(k ?? 0), 0);
}

function oneHot(node: Node): Value {
  const [indices, values] = [node.input(0).cast("int64"), node.input(2)];
  const depth = integerOf(node.input(1).cast("int64"), "the depth");
  const hot = node.opset < 11 ? indices : indices.add(depth).where(indices.lt(0), indices);
  return hot
    .op("one_hot", { depth, axis: node.int("axis", -1) }, values.at(0, 1), values.at(0, 0))
    .typed(typeOfValue(values));
}

function dropout(node: Node): Value[] {
  const [x, ratio, training] = [node.input(0), node.optional(1), node.optional(2)];
  if (training && numberOf(training, "training_mode") && (!ratio || numberOf(ratio, "the ratio") !== 0))
    refuse("training mode is random, which is not supported");
  return [x, node.graph.full(node.opset < 10 ? x.dtype : "bool", x.shape, 1)];
}

export const CREATION: Converters = {
  Constant: converter("sparse_value value value_float value_floats value_int value_ints", constant, "strings"),
  ConstantOfShape: converter("value", constantOfShape),
  Shape: converter("end start", shape),
  Size: converter("", (node) => node.graph.size(productOf(node.input(0).shape), "int64")),
  Range: converter("", range),
  EyeLike: converter("dtype k", eyeLike),
  Trilu: converter("upper", triangle),
  OneHot: converter("axis", oneHot),
  Identity: converter("", (node) => node.item(0)),
  Dropout: converter("is_test ratio seed", dropout, "training mode with a ratio above 0"),
};
