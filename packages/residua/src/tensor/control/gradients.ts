import { functionType, isFloat, printType, tupleType } from "@residua/ir-core";
import { callerSpan, checkFunctions, fail } from "../errors.js";
import { Lambda } from "../trace/blocks.js";
import { atomsOf, type Form, formOf, namesOf, TensorSpec, typesOf, wrapped } from "../trace/forms.js";
import { recording } from "../trace/recording.js";
import { fieldsOf, packedType } from "../trace/tuples.js";
import type { Float } from "../values/arrays.js";
import type { AnyTensor } from "../values/tensor.js";
import type { Loose } from "../values/trees.js";

export function checkLoss(form: Form): void {
  if (form instanceof TensorSpec && isFloat(form.type.dtype) && form.type.shape.length === 0) return;
  const found = form instanceof TensorSpec ? printType(form.type) : "something else";
  fail(`a function to differentiate must give one float of rank 0, such as a sum or a mean; this gives ${found}`);
}

/** The value of `f` at `x`, and the gradient of the sum of its leaves. */
export function differentiated(f: (x: never) => unknown, x: unknown): [value: unknown, gradient: unknown] {
  const form = formOf(x);
  const params = typesOf(form);
  const whole = params.findIndex((type) => type.kind === "tensor" && !isFloat(type.dtype));
  if (whole >= 0)
    fail(`only floats have gradients, but ${namesOf(form)[whole] || "the argument"} is ${printType(params[whole]!)}`);
  const args = atomsOf(form, x, "the argument");
  const lambda = new Lambda(form).define("the result", f);
  const result = lambda.result!;
  const both = tupleType([packedType(typesOf(result)), tupleType(params)]);
  const callee = recording().bind({ kind: "grad", fn: lambda.atom }, functionType(params, both), callerSpan());
  const [value, gradients] = fieldsOf(recording().bind({ kind: "call", callee, args }, both, callerSpan()));
  return [wrapped(result, fieldsOf(value!)), wrapped(form, fieldsOf(gradients!))];
}

/** The exact signature is last, where the type checker looks when gradients nest. */
export interface Derived<X, Rest extends readonly unknown[], Result> {
  (x: Loose<X>, ...rest: Rest): Result;
  (x: X, ...rest: Rest): Result;
}

/** A function that gives the value of `f`, and its gradient with respect to its first argument. */
export function valueAndGrad<X, Rest extends readonly unknown[], Y extends AnyTensor<Float, 0>>(
  f: (x: X, ...rest: Rest) => Y,
): Derived<X, Rest, [value: Y, gradient: X]> {
  checkFunctions("grad", f);
  const checked = (x: X, rest: Rest) => {
    const value = f(x, ...rest);
    checkLoss(formOf(value));
    return value;
  };
  return (x: unknown, ...rest: Rest) => differentiated((inner: X) => checked(inner, rest), x) as [Y, X];
}

/** A function that gives the gradient of `f` with respect to its first argument, in the structure of that argument. */
export function grad<X, Rest extends readonly unknown[]>(
  f: (x: X, ...rest: Rest) => AnyTensor<Float, 0>,
): Derived<X, Rest, X> {
  return (x: unknown, ...rest: Rest) => valueAndGrad(f)(x as X, ...rest)[1];
}
