import {
  type Atom,
  attempt,
  type Diagnostic,
  type Func,
  isFloat,
  type Local,
  local,
  type Module,
  refuse,
  type TensorValue,
  type Type,
  tensorType,
  toBytes,
} from "@residua/ir-core";
import * as E from "fp-ts/lib/Either.js";
import { Conversion, Scope } from "./convert.js";
import { decodeModel } from "./file/decode.js";
import { elementType } from "./file/element-types.js";
import type { Declaration, StoredModel } from "./file/model.js";
import type { ExternalData } from "./file/tensor-data.js";
import { branch } from "./graph/branch.js";
import { containerLibrary, contentOf, isPresent, reversed } from "./graph/containers.js";
import { Graph } from "./graph/graph.js";
import { atomOfItem, type Form, formOf, type Item, itemOfAtom, type TensorForm, typeOfForm } from "./graph/items.js";
import { demandSettled, FROM_SIZES, type Needs, type Origin, Unsettled, VARYING } from "./graph/origin.js";
import { withoutPrefix } from "./graph/per-value.js";
import { sweep } from "./graph/sweep.js";
import type { Value } from "./graph/value.js";
import { constantFor, declaredForm, type Fixed, inputForms, inputsOf } from "./signature.js";
import { checkSupport } from "./support.js";

export interface Port {
  readonly name: string;
  /** As the file declares it. */
  readonly type: Type;
  /** Whether the file gives no rank, so that only the dtype of `type` means anything. */
  readonly anyRank: boolean;
}

/** A decoded model that needs no unsupported operator, attribute or element type. */
export interface OnnxModel {
  readonly inputs: readonly Port[];
  readonly outputs: readonly Port[];
  /** `List` and `Option`, where a port is a sequence or an optional. */
  readonly dataTypes: Module["types"];
  /** The files, named relative to the model's own, that `externalData` must hold. */
  readonly externalFiles: readonly string[];
  readonly stored: StoredModel;
}

export interface ImportOptions extends Fixed {
  /** File name to bytes, for weights that are kept beside the model. */
  readonly externalData?: ExternalData | undefined;
}

export interface ImportedModel {
  /** Typed. `@main` takes the inputs that are not constants, and returns a tuple of the outputs. */
  readonly module: Module;
  readonly outputs: readonly string[];
}

/** With `needs`, importing again with those inputs fixed gets further. */
export type ImportFailure = Diagnostic & { readonly needs?: Needs };

function portOf({ name, type }: Declaration, form: Form | undefined): Port {
  if (form) return { name, type: typeOfForm(form), anyRank: false };
  const dtype = type.kind === "tensor" && type.elementType !== 0 ? elementType(type.elementType).stored : "float32";
  return { name, type: tensorType(dtype), anyRank: true };
}

/** An output's declared type is only a hint, so one that cannot be read is left open. */
function outputPort(output: Declaration): Port {
  const form = attempt(() => declaredForm(output.type, () => "?"));
  return portOf(output, E.isRight(form) ? form.right : undefined);
}

function describe(bytes: Uint8Array): OnnxModel {
  const stored = decodeModel(bytes);
  checkSupport(stored);
  const inputs = inputsOf(stored.graph);
  const names = new Set<string>();
  for (const { name } of inputs) if (names.size === names.add(name).size) refuse(`two inputs are named "${name}"`);
  const ports = {
    inputs: inputForms(inputs, {}).map((form, i) => portOf(inputs[i]!, form)),
    outputs: stored.graph.outputs.map(outputPort),
  };
  const hasContainers = [...ports.inputs, ...ports.outputs].some(({ type }) => type.kind === "data");
  return {
    ...ports,
    dataTypes: hasContainers ? containerLibrary().types : new Map(),
    externalFiles: [...stored.externalFiles],
    stored,
  };
}

/** Decodes a model, or says all that it needs and the importer lacks. The model keeps views of `bytes`. */
export const readOnnx = (bytes: Uint8Array): E.Either<Diagnostic, OnnxModel> => attempt(() => describe(bytes));

/** An input with no more elements than this may be a setting, such as a shape, to which a run specialises the model. */
const MAX_SETTING = 32;

function originOfInput(name: string, { dims, dtype }: TensorForm): Origin {
  const count = dims.reduce(
    (n: number, dim) => n * (dim !== "?" && dim.kind === "literal" ? Number(dim.value) : Number.NaN),
    1,
  );
  const isSetting = count <= MAX_SETTING || (dims.length === 1 && Number.isNaN(count) && !isFloat(dtype));
  return isSetting ? { settings: [name], sizes: false, varies: false } : VARYING;
}

const widened = (value: Value, { elementType: type }: TensorForm) => value.cast(type!.computed).typed(type);

function checkHeldAsStored(form: Form | undefined): void {
  if (form && form.kind !== "tensor") checkHeldAsStored(form.content);
  else if (form?.elementType && form.elementType.name !== form.elementType.computed)
    refuse(`${form.elementType.name} in a sequence or an optional that is an input or an output is not supported`);
}

/** Sequences are held last member first, and cross the edge of the model in order. */
function flipped(graph: Graph, item: Item): Item {
  if (item.kind === "tensor") return item;
  const form = formOf(item);
  checkHeldAsStored(form);
  if (!("atom" in item))
    return { kind: item.kind, members: item.members.map((member) => flipped(graph, member)).reverse() };
  if (item.kind === "sequence") return reversed(graph, item);
  if (item.content.kind === "tensor") return item;
  const present = (): Item[] => [{ kind: "optional", members: [flipped(graph, contentOf(graph, item))] }];
  return branch(isPresent(graph, item), present, () => [{ kind: "optional", members: [] }])[0]!;
}

function constantInput(graph: Graph, name: string, value: TensorValue, form: TensorForm): Value {
  if (value.dtype !== form.dtype) refuse(`expected ${form.dtype} for the input "${name}", got ${value.dtype}`);
  return widened(graph.constant(toBytes(value)), form);
}

/** The items that the inputs stand for. It adds those that stay inputs to `params`. */
function bindInputs(graph: Graph, model: StoredModel, fixed: Fixed, params: Local[]): Map<string, Item> {
  const declared = model.graph.inputs;
  const open = inputsOf(model.graph);
  for (const name of [...Object.keys(fixed.shapes ?? {}), ...Object.keys(fixed.constants ?? {})])
    if (!declared.some((input) => input.name === name))
      refuse(`the model has no input "${name}": its inputs are ${open.map((input) => `"${input.name}"`).join(", ")}`);
  const inputs = [...new Set([...open, ...declared.filter(({ name }) => constantFor(fixed, name))])];
  const items = inputForms(inputs, fixed).map((found, i): [string, Item] => {
    const { name } = inputs[i]!;
    const [form, value] = [
      found ?? demandSettled(FROM_SIZES, `the rank of the input "${name}"`),
      constantFor(fixed, name),
    ];
    if (value) return [name, constantInput(graph, name, value, form as TensorForm)];
    const param = local(name, typeOfForm(form));
    params.push(param);
    if (form.kind !== "tensor") return [name, flipped(graph, itemOfAtom(graph, param, form))];
    return [name, widened(graph.valueOf(param, form.dtype, form.dims, originOfInput(name, form)), form)];
  });
  return new Map(items);
}

function outputAtom(graph: Graph, item: Item, { name, type }: Declaration): Atom {
  if (item.kind !== "tensor") return atomOfItem(graph, flipped(graph, item), formOf(item));
  const element =
    type.kind === "tensor" && type.elementType !== 0 ? elementType(type.elementType) : item.parts.elementType;
  if (element?.decode) refuse(`the output "${name}" is ${element.name}, which is supported only inside a model`);
  return graph.atomOf(element?.computed === item.dtype ? item.cast(element.stored) : item);
}

function convertModel({ stored }: OnnxModel, options: ImportOptions): ImportedModel {
  const [graph, params, { outputs }] = [new Graph(), [] as Local[], stored.graph];
  const scope = new Scope(new Conversion(graph, stored, options.externalData ?? {}), stored.opsets.get("") ?? 0);
  const body = graph.nested(() => {
    const results = scope.run(stored.graph, bindInputs(graph, stored, options, params));
    return graph.tuple(results.map((item, i) => outputAtom(graph, item, outputs[i]!)));
  });
  const main: Func = { typeParams: [], params, resultType: body.result.type, body: sweep(body) };
  const library = graph.usesContainers ? containerLibrary() : undefined;
  const functions = new Map([...(library?.functions ?? []), ["main", main] as const]);
  return { module: { types: library?.types ?? new Map(), functions }, outputs: outputs.map(({ name }) => name) };
}

/** Converts a model to a typed Relay module, whose weights are views of the model's bytes. */
export function importOnnx(
  source: Uint8Array | OnnxModel,
  options: ImportOptions = {},
): E.Either<ImportFailure, ImportedModel> {
  try {
    const imported = attempt(() => convertModel("stored" in source ? source : describe(source), options));
    return E.mapLeft(({ message, span }: Diagnostic) => ({ message: withoutPrefix(message), span }))(imported);
  } catch (error) {
    if (error instanceof Unsettled) return E.left({ message: error.message, span: error.span, needs: error.needs });
    throw error;
  }
}
