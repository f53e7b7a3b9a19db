import { type Expr, fromBytes, globalAtom, orRefuse, typeOfFunc } from "@residua/ir-core";
import { importOnnx, type OnnxModel, readOnnx, trainableWeights, withInputs } from "@residua/onnx";
import { bindSizes } from "@residua/relay-pe";
import { copyTensor, showValue } from "@residua/runtime";
import { callerSpan, fail, located } from "./errors.js";
import { recording } from "./trace/recording.js";
import { fieldsOf } from "./trace/tuples.js";
import type { NDArray } from "./values/arrays.js";

import type { AnyTensor } from "./values/tensor.js";
import { operandAtom, type TracedTensor, tensorAt, traced } from "./values/traced-tensor.js";

type Given = AnyTensor | NDArray | number;

/** An ONNX model as a function of traced tensors. Give an output its type with `as`. */
export interface OnnxFunction {
  /** By name, or in order. Each of `weights` stands in for the model's own of that name; the others stay constant. */
  (
    inputs: Readonly<Record<string, Given>> | readonly Given[],
    weights?: Readonly<Record<string, Given>>,
  ): [AnyTensor, ...AnyTensor[]];
  readonly inputs: readonly string[];
  /** The names of the results, in their order. */
  readonly outputs: readonly string[];
  /** Copies of the float32 weights that training may change, or of those whose names pass `test`. */
  weights(test?: (name: string) => boolean): Record<string, NDArray<"float32">>;
}

type ExternalData = Readonly<Record<string, Uint8Array>>;

function inputsByName(model: OnnxModel, inputs: object): Map<string, TracedTensor> {
  const names = model.inputs.map(({ name }) => name);
  const keys = Array.isArray(inputs) ? names.slice(0, inputs.length) : Object.keys(inputs ?? {});
  if (Object.keys(inputs ?? {}).length !== names.length || !names.every((name) => keys.includes(name)))
    fail(`expected the inputs ${names.join(", ")}, in an array or by name, got ${showValue(inputs)}`);
  return new Map(
    model.inputs.map(({ name, type }, i) => {
      if (type.kind !== "tensor") fail(`the input "${name}" is no tensor, which only compile from "residua" supports`);
      const x = traced(Reflect.get(inputs, Array.isArray(inputs) ? i : name), type.dtype);
      return [name, x];
    }),
  );
}

function applied(
  model: OnnxModel,
  args: ReadonlyMap<string, TracedTensor>,
  externalData: ExternalData,
): TracedTensor[] {
  // The importer knows a dimension only by name, so each that is not fixed gets one, and is put back afterwards.
  const sizes = new Map<string, Expr>();
  const dimOf = (extent: TracedTensor["shape"][number]) => {
    if (typeof extent === "number") return extent;
    if (typeof extent.source === "function")
      fail("an ONNX model needs dimensions that are fixed or named, and not null");
    sizes.set(`caller ${extent}`, extent.source);
    return `caller ${extent}`;
  };
  const ports = new Map(Array.from(args, ([name, { dtype, shape }]) => [name, { dtype, shape: shape.map(dimOf) }]));
  const { module } = orRefuse(importOnnx(orRefuse(withInputs(model, ports)), { externalData }));
  const { types, functions } = orRefuse(bindSizes(module, sizes));
  const program = recording();
  const name = `onnx_${program.functions.size}`;
  for (const [key, definition] of types) if (!program.types.has(key)) program.types.set(key, definition);
  for (const [key, fn] of functions) program.functions.set(key === "main" ? name : key, fn);
  const main = functions.get("main")!;
  const atoms = main.params.map((param) => operandAtom(args.get(param.name)));
  const results = fieldsOf(
    program.bind(
      { kind: "call", callee: globalAtom(name, typeOfFunc(main)), args: atoms },
      main.resultType,
      callerSpan(),
    ),
  );
  return results.map((atom, i) =>
    atom.type.kind === "tensor"
      ? tensorAt(atom)
      : fail(`the output "${model.outputs[i]!.name}" is no tensor, which only compile from "residua" supports`),
  );
}

/** `externalData` maps file names to bytes, for a model that keeps its weights beside it. */
export function onnx(
  bytes: Uint8Array,
  { externalData = {} }: { readonly externalData?: ExternalData } = {},
): OnnxFunction {
  if (!ArrayBuffer.isView(bytes)) fail(`expected the bytes of an ONNX model in a Uint8Array, got ${showValue(bytes)}`);
  const model = located(() => orRefuse(readOnnx(bytes)));
  const call = (inputs: object, weights: object = {}) => {
    const args = inputsByName(model, inputs);
    for (const [name, weight] of Object.entries(weights))
      args.set(name, args.has(name) ? fail(`"${name}" is an input, and no weight`) : traced(weight));
    return located(() => applied(model, args, externalData));
  };
  const weights = (test: (name: string) => boolean = () => true) => {
    const found = located(() => orRefuse(trainableWeights(model, externalData)));
    return Object.fromEntries(
      [...found].filter(([name]) => test(name)).map(([name, value]) => [name, copyTensor(fromBytes(value))]),
    );
  };
  const [inputs, outputs] = [model.inputs, model.outputs].map((ports) => ports.map(({ name }) => name));
  return Object.assign(call, { inputs, outputs, weights }) as never;
}
