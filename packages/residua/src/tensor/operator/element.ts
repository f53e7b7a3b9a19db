import {
  type BinaryOp,
  binary,
  cast,
  type Expr,
  guarded,
  int,
  isFloat,
  isInteger,
  literal,
  type ScalarType,
  scalarOf,
  toBytes,
  type UnaryOp,
  unary,
} from "@residua/ir-core";
import { VAST } from "@residua/ops";
import type { DType } from "@residua/runtime";
import { fillTensor } from "../../formats/convert.js";
import { fail, located } from "../errors.js";
import { checkedDType, type Float } from "../values/arrays.js";
import { refuseAsNumber } from "../values/size.js";

/** An index is an integer that never wraps: a subscript or an extent. */
export type ElementType = DType | "index";
export type Index = Element<"index">;
export type Like<T extends ElementType> = Element<T> | number;

export function exprFor(value: Like<ElementType>, type: ScalarType): Expr {
  if (value instanceof Element)
    return value.expr.type === type ? value.expr : fail(`expected ${type}, got ${value.expr.type}: convert with cast`);
  if (type !== "index")
    return literal(type, scalarOf(toBytes(located(() => fillTensor(type as DType, [], () => value, "a literal")))));
  return Number.isSafeInteger(value) ? int(value) : fail(`expected a whole number or an index, got ${value}`);
}

type Floats = { readonly type: Float };
type Truth = { readonly type: "bool" };

/** One number in the definition of an operator. */
export class Element<out T extends ElementType> {
  readonly type: T;

  constructor(readonly expr: Expr) {
    this.type = expr.type as T;
  }

  [Symbol.toPrimitive](): never {
    return refuseAsNumber("an element", "use its methods, such as add and select");
  }

  private with<Out extends ElementType = T>(
    op: BinaryOp,
    other: Like<ElementType>,
    accepts: (type: ScalarType) => boolean,
  ): Element<Out> {
    if (!accepts(this.type)) fail(`there is no ${op} of ${this.type}`);
    return new Element(binary(op, this.expr, exprFor(other, this.type)));
  }

  private through(op: UnaryOp, accepts: (type: ScalarType) => boolean = isFloat): Element<T> {
    return accepts(this.type) ? new Element(unary(op, this.expr)) : fail(`there is no ${op} of ${this.type}`);
  }

  add(other: Like<T>): Element<T> {
    return this.with("add", other, isNumber);
  }

  sub(other: Like<T>): Element<T> {
    return this.with("sub", other, isNumber);
  }

  mul(other: Like<T>): Element<T> {
    return this.with("mul", other, isNumber);
  }

  /** Of floats. Integers have `floorDiv`. */
  div(this: Floats & this, other: Like<T>): Element<T> {
    return this.with("div", other, isFloat);
  }

  floorDiv(other: Like<T>): Element<T> {
    return this.with("floorDiv", other, isNumber);
  }

  /** With the sign of `other`. */
  mod(other: Like<T>): Element<T> {
    return this.with("floorMod", other, isNumber);
  }

  pow(this: Floats & this, other: Like<T>): Element<T> {
    return this.with("pow", other, isFloat);
  }

  minimum(other: Like<T>): Element<T> {
    return this.with("min", other, isNumber);
  }

  maximum(other: Like<T>): Element<T> {
    return this.with("max", other, isNumber);
  }

  square(): Element<T> {
    return this.mul(this);
  }

  neg(): Element<T> {
    return this.through("neg", isNumber);
  }

  abs(): Element<T> {
    return this.through("abs", isNumber);
  }

  sqrt(): Element<T> {
    return this.through("sqrt");
  }

  exp(): Element<T> {
    return this.through("exp");
  }

  log(): Element<T> {
    return this.through("log");
  }

  sin(): Element<T> {
    return this.through("sin");
  }

  cos(): Element<T> {
    return this.through("cos");
  }

  tanh(): Element<T> {
    return this.through("tanh");
  }

  sigmoid(): Element<T> {
    return this.through("sigmoid");
  }

  erf(): Element<T> {
    return this.through("erf");
  }

  floor(): Element<T> {
    return this.through("floor");
  }

  stopGradient(): Element<T> {
    return this.through("stopGradient");
  }

  eq(other: Like<T>): Test {
    return this.with<"bool">("eq", other, () => true) as Test;
  }

  ne(other: Like<T>): Test {
    return this.with<"bool">("ne", other, () => true) as Test;
  }

  lt(other: Like<T>): Test {
    return this.with<"bool">("lt", other, isNumber) as Test;
  }

  le(other: Like<T>): Test {
    return this.with<"bool">("le", other, isNumber) as Test;
  }

  gt(other: Like<T>): Test {
    return new Element<T>(exprFor(other, this.type)).lt(this);
  }

  ge(other: Like<T>): Test {
    return new Element<T>(exprFor(other, this.type)).le(this);
  }

  and(this: Truth & this, other: Element<"bool">): Test {
    return this.with<"bool">("and", other, isTruth) as Test;
  }

  or(this: Truth & this, other: Element<"bool">): Test {
    return this.with<"bool">("or", other, isTruth) as Test;
  }

  not(this: Truth & this): Test {
    return this.through("not", isTruth) as never;
  }

  /** `ifTrue` where this holds, and else `ifFalse`. */
  select<U extends ElementType = "float32">(this: Truth & this, ifTrue: Like<U>, ifFalse: Like<U>): Element<U> {
    const type = [ifTrue, ifFalse].find((arm) => arm instanceof Element)?.type ?? "float32";
    return new Element(guarded(exprFor(this, "bool"), exprFor(ifTrue, type), exprFor(ifFalse, type)));
  }

  cast<U extends ElementType>(type: U): Element<U> {
    if (type !== "index") return new Element(cast(checkedDType(type), this.expr));
    // An index has only 32 bits on wasm, so a value from data is first brought within them.
    const whole = cast(isInteger(this.type) && this.type !== "uint64" ? "int64" : "float64", this.expr);
    const limited = binary("min", binary("max", whole, literal(whole.type, -VAST)), literal(whole.type, VAST));
    return new Element(this.type === "index" ? this.expr : cast("index", cast("int32", limited)));
  }
}

/** As with a `Condition`, the `then` is only in the type, where it makes a bare `if` an error. */
export type Test = Element<"bool"> & { then(never: (value: never) => void): never };

const isTruth = (type: ScalarType): boolean => type === "bool";
const isNumber = (type: ScalarType): boolean => type !== "bool";
