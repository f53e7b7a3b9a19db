// The types of arrays and objects of values, seen from three sides.
import type { DType } from "@residua/runtime";
import type { Variant, VariantValue } from "../control/data.js";
import type { List } from "../control/list.js";
import type { Spec, Structured } from "../trace/forms.js";
import type { NDArray, ScalarOf } from "./arrays.js";
import type { Size } from "./size.js";
import type { AnyTensor, Condition, Operand, Scalar, Tensor, TensorOf } from "./tensor.js";

type Nothing = undefined;

/** What a traced function sees for a spec, or for an example of its argument. A bare number is float32. */
export type Traced<S> =
  S extends Spec<infer T>
    ? T
    : S extends AnyTensor | Structured | Nothing
      ? S
      : S extends { readonly dtype: infer D extends DType; readonly shape: readonly unknown[]; readonly data: unknown }
        ? TensorOf<D, S["shape"]["length"]>
        : S extends number
          ? Scalar
          : S extends bigint
            ? Scalar<"int64">
            : S extends boolean
              ? Condition
              : S extends Size
                ? Scalar<"int32">
                : { -readonly [K in keyof S]: Traced<S[K]> };

/** What may stand for the traced value `T`: constants and literals too. */
export type Loose<T> =
  T extends AnyTensor<infer D, infer R>
    ? 0 extends R
      ? Operand<D, R>
      : Tensor<D, R> | NDArray<D, R>
    : T extends Structured | Nothing
      ? T
      : { readonly [K in keyof T]: Loose<T[K]> };

/** Rank 0 is a plain value in a result, either form in an argument, and an array where it is written in place. */
export type Role = "result" | "argument" | "resident";

type HostTensor<D extends DType, R extends number, As extends Role> = 0 extends R
  ? As extends "resident"
    ? NDArray<D, R>
    : As extends "result"
      ? [R] extends [0]
        ? ScalarOf<D>
        : ScalarOf<D> | NDArray<D, R>
      : ScalarOf<D> | NDArray<D, R>
  : NDArray<D, R>;

/** The traced value `T` outside the program. */
export type Host<T, As extends Role = "result"> =
  T extends AnyTensor<infer D, infer R>
    ? HostTensor<D, R, As>
    : T extends List<infer Item>
      ? As extends "argument"
        ? readonly Host<Item, As>[]
        : Host<Item, As>[]
      : T extends Variant<infer Cases>
        ? VariantValue<Cases, As>
        : T extends Nothing
          ? T
          : { [K in keyof T]: Host<T[K], As> };

/** What a program accepts for the spec `S`. */
export type Input<S> = Host<Traced<S>, "argument">;
