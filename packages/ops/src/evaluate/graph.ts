import {
  type Argsort,
  binaryFunction,
  byteWidth,
  type Compute,
  computeOver,
  type DType,
  type Expr,
  elementAt,
  elementCount,
  fromBytes,
  halfToBits,
  isHalf,
  type Placeholder,
  reductionOf,
  refuse,
  type Scalar,
  type Scan,
  type Scatter,
  type Tensor,
  type TensorValue,
  tensorsInOrder,
  toBytes,
  zeroTensor,
} from "@residua/ir-core";
import { ExpressionCompiler, type Thunk } from "./expression.js";

export type Sizes = ReadonlyMap<string, number>;
export type Inputs = ReadonlyMap<Placeholder, TensorValue>;

export interface Requirement {
  readonly condition: Expr;
  readonly message: string;
}

const MAX_BYTES = 2 ** 31;

function allocate(dtype: DType, shape: readonly number[]): TensorValue {
  if (elementCount(shape) * byteWidth(dtype) > MAX_BYTES)
    refuse(`a ${dtype} tensor of shape (${shape.join(", ")}) is past the interpreter's limit of 2 GiB`);
  return zeroTensor(dtype, shape);
}

function store({ dtype, data }: TensorValue, position: number, value: Scalar): void {
  data[position] = isHalf(dtype) ? halfToBits(dtype, value as number) : value;
}

function compileCompute(tensor: Compute, compiler: ExpressionCompiler): Thunk<void> {
  const [slot, body] = [compiler.slotOf(tensor), compiler.compile(tensor.body)];
  const extents = tensor.shape.map((extent) => compiler.compile(extent));
  let position = 0;
  const axes = tensor.axes.map((variable, axis) => ({ variable, extent: tensor.shape[axis]! }));
  const fill = compiler.loop(axes, () => store(slot.value!, position++, body()));
  return () => {
    slot.value = allocate(
      tensor.dtype,
      extents.map((extent) => Number(extent())),
    );
    position = 0;
    if (slot.value.data.length > 0) fill();
  };
}

function compileScatter(tensor: Scatter, compiler: ExpressionCompiler): Thunk<void> {
  const [slot, base] = [compiler.slotOf(tensor), compiler.slotOf(tensor.base)];
  const [condition, value] = [compiler.compile(tensor.condition), compiler.compile(tensor.value)];
  const position = compiler.position(tensor, tensor.indices);
  const { combine, dtype } = tensor;
  const join = combine === "set" ? undefined : binaryFunction(reductionOf(combine, dtype).op, dtype);
  const update = compiler.loop(tensor.axes, () => {
    if (!condition()) return;
    const place = position();
    store(slot.value!, place, join ? join(elementAt(slot.value!, place), value()) : value());
  });
  return () => {
    // Not by `slice`, which on a Node Buffer would share the caller's memory.
    slot.value = allocate(dtype, base.value!.shape);
    toBytes(slot.value).bytes.set(toBytes(base.value!).bytes);
    update();
  };
}

type LineFunction = (line: Scalar[]) => Scalar[];

function runningReduction({ reducer, dtype }: Scan): LineFunction {
  const join = binaryFunction(reductionOf(reducer, dtype).op, dtype);
  return (line) => {
    for (let i = 1; i < line.length; i++) line[i] = join(line[i - 1]!, line[i]!);
    return line;
  };
}

function sortingOrder({ descending }: Argsort): LineFunction {
  const compare = (a: Scalar, b: Scalar) =>
    a < b ? -1 : b < a ? 1 : Number(Number.isNaN(a)) - Number(Number.isNaN(b));
  return (line) => line.map((_, i) => i).sort((i, j) => (descending ? -1 : 1) * compare(line[i]!, line[j]!));
}

function compileLines(tensor: Scan | Argsort, f: LineFunction, compiler: ExpressionCompiler): Thunk<void> {
  const [slot, source] = [compiler.slotOf(tensor), compiler.slotOf(tensor.source)];
  return () => {
    const input = source.value!;
    const output = allocate(tensor.dtype, input.shape);
    const [length, stride] = [input.shape[tensor.axis]!, elementCount(input.shape.slice(tensor.axis + 1))];
    for (let outer = 0; outer < input.data.length; outer += length * stride)
      for (let start = outer; start < outer + stride; start++) {
        const line = f(Array.from({ length }, (_, i) => elementAt(input, start + i * stride)));
        for (let i = 0; i < length; i++) store(output, start + i * stride, line[i]!);
      }
    slot.value = output;
  };
}

function compileTensor(tensor: Tensor, compiler: ExpressionCompiler): (inputs: Inputs) => void {
  const slot = compiler.slotOf(tensor);
  switch (tensor.kind) {
    case "placeholder":
      return (inputs) => {
        slot.value = inputs.get(tensor) ?? refuse(`the placeholder ${tensor.name} has no value`);
      };
    case "constant":
      return () => {
        slot.value = fromBytes(tensor.value);
      };
    case "compute":
      return compileCompute(tensor, compiler);
    case "scatter":
      return compileScatter(tensor, compiler);
    case "scan":
      return compileLines(tensor, runningReduction(tensor), compiler);
    case "argsort":
      return compileLines(tensor, sortingOrder(tensor), compiler);
  }
}

/** A function that computes `outputs` element by element. It checks each requirement as soon as it can. */
export function compileGraph(
  outputs: readonly Tensor[],
  requirements: readonly Requirement[],
): (inputs: Inputs, sizes: Sizes) => TensorValue[] {
  const compiler = new ExpressionCompiler();
  const checks = new Map<Tensor, string>(
    requirements.map(({ condition, message }) => [computeOver("check", [], [], condition), message]),
  );
  const steps = tensorsInOrder([...checks.keys(), ...outputs]).map((tensor) => ({
    run: compileTensor(tensor, compiler),
    slot: compiler.slotOf(tensor),
    message: checks.get(tensor),
  }));
  const results = outputs.map((output) => compiler.slotOf(output));
  return (inputs, sizes) => {
    compiler.sizes = sizes;
    try {
      for (const { run, slot, message } of steps) {
        run(inputs);
        if (message !== undefined && !slot.value!.data[0]) refuse(message);
      }
      return results.map((slot) => slot.value!);
    } finally {
      for (const { slot } of steps) slot.value = undefined;
    }
  };
}

/** The reference values of `outputs`. It calls `refuse` where an input or a size is missing. */
export function evaluateTensors(outputs: readonly Tensor[], inputs: Inputs, sizes: Sizes = new Map()): TensorValue[] {
  return compileGraph(outputs, [])(inputs, sizes);
}

/** The value of a dimension at the given sizes. */
export function evaluateExtent(extent: Expr, sizes: Sizes): number {
  const compiler = new ExpressionCompiler();
  compiler.sizes = sizes;
  return Number(compiler.compile(extent)());
}
