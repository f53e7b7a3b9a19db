import { Names } from "@residua/ir-core";
import { ARRAYS, type DataSignature, type Signature, type TensorSignature, type TypeSignature } from "@residua/runtime";
import { identifier, inComment, showTensor } from "../text.js";

/** What `run` takes, what it gives, and what a bound call holds. */
type Role = "Argument" | "Result" | "Bound";

const ROLES: readonly Role[] = ["Argument", "Result", "Bound"];

const FIXED_PART = `/** Elements in row-major order. 16-bit floats are held as their bits. */
export interface Tensor<DType extends string, Data, Shape extends readonly number[] = readonly number[]> {
  readonly dtype: DType;
  readonly shape: Shape;
  readonly data: Data;
}

/** A call whose arguments stay in the model's memory. */
export interface BoundCall<Args> {
  /** Laid out as the arguments were. Its tensors, those of rank 0 too, are views to write into. */
  readonly args: Args;
  /** Copies nothing: the result's tensors are views, valid until the next run. */
  run(): Result;
  dispose(): void;
}

export interface Model {
  /** Names, dtypes and shapes. */
  readonly signature: {
    readonly params: readonly { readonly name: string; readonly type: TypeSignature }[];
    readonly result: TypeSignature;
    readonly outputNames?: readonly string[];
  };
  /** How many threads share the work. */
  readonly threads: number;
  /** Never writes its arguments, and each result owns its buffer. It throws a \`ResiduaError\` for a wrong argument. */
  run(args: Arguments | ArgumentList): Result;
  bind(args: ArgumentList): BoundCall<BoundList>;
  bind(args: Arguments): BoundCall<BoundArguments>;
  /** Frees the model's memory now, and not when it is collected. */
  dispose(): void;
}

export type TypeSignature =
  | { readonly kind: "tensor"; readonly dtype: string; readonly shape: readonly (number | string | null)[] }
  | { readonly kind: "tuple"; readonly fields: readonly TypeSignature[] }
  | { readonly kind: "data"; readonly name: string };

/** A file's bytes, a \`Response\` or a \`URL\`. In Node a string may be a path. */
export type FileSource =
  | ArrayBufferLike
  | ArrayBufferView
  | { arrayBuffer(): Promise<ArrayBuffer>; readonly ok: boolean }
  | { readonly href: string }
  | string;

export interface LoadOptions {
  /** By default, model.wasm beside index.js. */
  readonly wasm?: FileSource | Promise<FileSource>;
  /** By default, weights.bin beside index.js. */
  readonly weights?: FileSource | Promise<FileSource>;
  /** At most this many. A page has several only where it is cross-origin isolated. */
  readonly threads?: number;
}

export function load(options?: LoadOptions): Promise<Model>;`;

function tensorType({ dtype, shape }: TensorSignature, role: Role): string {
  const extents = shape.map((extent) => (typeof extent === "number" ? extent : "number"));
  // An argument's shape is left open, since a caller's is usually a plain array.
  const tensor = `Tensor<"${dtype}", ${ARRAYS[dtype].name}${role === "Argument" ? "" : `, readonly [${extents.join(", ")}]`}>`;
  if (shape.length > 0 || role === "Bound") return tensor;
  const plain = dtype === "bool" ? "boolean" : dtype.endsWith("int64") ? "bigint" : "number";
  return role === "Result" ? plain : `${plain === "bigint" ? "bigint | number" : plain} | ${tensor}`;
}

/** index.d.ts, which imports nothing. */
export function declarations({ params, result, outputNames, dataTypes }: Signature): string {
  const names = new Names();
  const dataNames = dataTypes.map(({ name }) => names.fresh(identifier(name, "Data")));

  function typeOf(type: TypeSignature, role: Role): string {
    if (type.kind === "tensor") return tensorType(type, role);
    return type.kind === "tuple" ? tupleOf(type.fields, role) : `${dataNames[type.index]}_${role}`;
  }

  function tupleOf(types: readonly TypeSignature[], role: Role): string {
    return `readonly [${types.map((type) => typeOf(type, role)).join(", ")}]`;
  }

  function recordOf(fields: Signature["params"], role: Role): string {
    const lines = fields.map(({ name, type }) => {
      const comment = type.kind === "tensor" ? `  /** ${inComment(showTensor(type))} */\n` : "";
      return `${comment}  readonly ${JSON.stringify(name)}: ${typeOf(type, role)};\n`;
    });
    return `{\n${lines.join("")}}`;
  }

  function unionOf({ constructors, list }: DataSignature, role: Role): string {
    const cases = constructors.map(
      ({ name, fields }) => `{ readonly ctor: ${JSON.stringify(name)}; readonly fields: ${tupleOf(fields, role)} }`,
    );
    const item = list && role !== "Result" && constructors.flatMap(({ fields }) => fields)[0];
    if (item) cases.push(`ReadonlyArray<${typeOf(item, role)}>`);
    return cases.map((text) => `\n  | ${text}`).join("") || " never";
  }

  const types = params.map(({ type }) => type);
  const outputs = result.kind === "tuple" && outputNames?.map((name, i) => ({ name, type: result.fields[i]! }));
  const parts = [
    "// Built by Residua.",
    `export interface Arguments ${recordOf(params, "Argument")}`,
    `export type ArgumentList = ${tupleOf(types, "Argument")};`,
    `export type Result = ${outputs ? recordOf(outputs, "Result") : typeOf(result, "Result")};`,
    `export interface BoundArguments ${recordOf(params, "Bound")}`,
    `export type BoundList = ${tupleOf(types, "Bound")};`,
    ...dataTypes.flatMap((type, i) =>
      ROLES.map((role) => `export type ${dataNames[i]}_${role} =${unionOf(type, role)};`),
    ),
    FIXED_PART.replace("run(args:", params.length === 0 ? "run(args?:" : "$&"),
  ];
  return `${parts.join("\n\n")}\n`;
}
