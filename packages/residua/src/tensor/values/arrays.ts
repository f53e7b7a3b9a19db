// Tensors outside a program: plain objects around typed arrays.
import { elementCount, isDType } from "@residua/ir-core";
import { ARRAYS, type DType, showValue, type Tensor } from "@residua/runtime";
import { convertTensor, fillTensor, unnest } from "../../formats/convert.js";
import { isShape } from "../../formats/stored.js";
import { fail, located } from "../errors.js";
import type { PerAxis, Plus } from "./ranks.js";

export type Float = "float16" | "bfloat16" | "float32" | "float64";
export type Integer = Exclude<DType, Float | "bool">;
export type ElementsOf<D extends DType> = (typeof ARRAYS)[D]["prototype"];
export type ScalarOf<D extends DType> = D extends "bool" ? boolean : D extends "int64" | "uint64" ? bigint : number;
/** A plain value that can stand for a tensor of rank 0. */
export type Literal<D extends DType> = D extends "bool" ? boolean : number | ScalarOf<D>;

/** Known elements, in row-major order. Inside a traced function it is a constant. */
export interface NDArray<D extends DType = DType, R extends number = number> {
  readonly dtype: D;
  readonly shape: PerAxis<number, R>;
  readonly data: ElementsOf<D>;
}

type Nested = number | bigint | boolean | readonly Nested[];
type Depth<T> = Nested extends T ? number : T extends readonly (infer Item)[] ? Plus<Depth<Item>, 1> : 0;
type Innermost<T> = Nested extends T ? number : T extends readonly (infer Item)[] ? Innermost<Item> : T;
type DefaultDType<T> = Innermost<T> extends boolean ? "bool" : Innermost<T> extends bigint ? "int64" : "float32";
type Typed = Exclude<DType, "bool" | "float16" | "bfloat16">;
type DTypeOf<E> = { [D in Typed]: E extends ElementsOf<D> ? D : never }[Typed];

export const isArrayValue = (value: unknown): value is Tensor =>
  typeof value === "object" && value !== null && ArrayBuffer.isView((value as Tensor).data) && "shape" in value;

export const isLiteral = (value: unknown): value is number | bigint | boolean =>
  typeof value === "number" || typeof value === "bigint" || typeof value === "boolean";

export const defaultDType = (value: unknown): DType =>
  typeof value === "boolean" ? "bool" : typeof value === "bigint" ? "int64" : "float32";

export const checkedDType = (dtype: unknown): DType =>
  typeof dtype === "string" && isDType(dtype)
    ? dtype
    : fail(`expected a dtype such as "float32", got ${showValue(dtype)}`);

export const checkedShape = (shape: unknown): readonly number[] =>
  isShape(shape) ? [...shape] : fail(`expected a shape of whole numbers that are not negative, got [${shape}]`);

/** Checks that the three fields agree. */
export function checkedArray({ dtype, shape, data }: Tensor): Tensor {
  const { name } = ARRAYS[checkedDType(dtype)];
  if (data[Symbol.toStringTag] !== name) fail(`expected a ${name} for ${dtype}, got ${showValue(data)}`);
  const count = elementCount(checkedShape(shape));
  if (data.length !== count) fail(`expected ${count} elements for the shape [${shape.join(", ")}], got ${data.length}`);
  return { dtype, shape: [...shape], data };
}

function fromNested(values: unknown, dtype: DType | undefined): Tensor {
  const { shape, elements } = unnest(values, "array");
  return fillTensor(checkedDType(dtype ?? defaultDType(elements[0])), shape, (position) => elements[position], "array");
}

/** From a number or nested arrays of them, as float32 unless told. */
export function array<T extends Nested, D extends DType = DefaultDType<T>>(
  values: T,
  dtype?: D,
): NDArray<NoInfer<D>, Depth<T>>;
/** Shares the elements of a typed array, unless another dtype is asked for. */
export function array<
  E extends ElementsOf<Typed>,
  const S extends readonly number[] = [number],
  D extends DType = DTypeOf<E>,
>(elements: E, shape?: S, dtype?: D): NDArray<NoInfer<D>, S["length"]>;
export function array(values: unknown, second?: DType | readonly number[], dtype?: DType): Tensor {
  if (!ArrayBuffer.isView(values)) return located(() => fromNested(values, second as DType | undefined));
  const data = values as Tensor["data"];
  const own = (Object.keys(ARRAYS) as DType[]).find(
    (name) => name !== "bool" && ARRAYS[name].name === data[Symbol.toStringTag],
  );
  const shape = (second ?? [data.length]) as readonly number[];
  const given = checkedArray({ dtype: own ?? fail(`no dtype is held in ${showValue(data)}`), shape, data });
  return located(() => convertTensor(given, checkedDType(dtype ?? own), "array"));
}

/** Every element is `value`, as float32 unless told. */
export function filled<const S extends readonly number[], D extends DType = "float32">(
  shape: S,
  value: Literal<NoInfer<D>>,
  dtype: D = "float32" as D,
): NDArray<NoInfer<D>, S["length"]> {
  const made = located(() => fillTensor(checkedDType(dtype), checkedShape(shape), () => value, "the value"));
  return made as NDArray<D, S["length"]>;
}
