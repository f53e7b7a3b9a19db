import { tensorType } from "@residua/ir-core";
import { checkFunctions } from "../errors.js";
import { branched, Lambda } from "../trace/blocks.js";
import { atomsOf, formOf, TensorSpec } from "../trace/forms.js";
import type { AnyTensor, Scalar } from "../values/tensor.js";
import type { Loose, Traced } from "../values/trees.js";

type Test = AnyTensor<"bool", 0> | boolean;

/** Runs one of two functions. Both are traced, and must give values of one structure and type. */
export function cond<const T = Scalar>(condition: Test, ifTrue: () => T | number, ifFalse: () => T | number): Traced<T>;
export function cond<const T, const Other extends Loose<Traced<T>>>(
  condition: Test,
  ifTrue: () => T,
  ifFalse: () => Other,
): Traced<T>;
export function cond(condition: Test, ifTrue: () => unknown, ifFalse: () => unknown): unknown {
  checkFunctions("cond", ifTrue, ifFalse);
  const [atom] = atomsOf(new TensorSpec(tensorType("bool")), condition, "the condition");
  return branched("the result of a branch", [ifTrue, ifFalse], ([first, second]) => ({
    kind: "if",
    condition: atom!,
    ifTrue: first!,
    ifFalse: second!,
  }));
}

/** Replaces `state` by what `step` makes of it, for as long as `test` holds. Its types stay as they start. */
export function whileLoop<const S, const Next extends Loose<Traced<S>>>(
  state: S,
  test: (state: Traced<S>) => Test,
  step: (state: Traced<S>) => Next,
): Traced<S> {
  checkFunctions("while", test, step);
  const form = formOf(state);
  const loop = new Lambda(form, form);
  const again = (now: Traced<S>): unknown => loop.call(step(now), "the next state");
  loop.define("the state", (now: Traced<S>) =>
    cond(
      test(now),
      () => again(now),
      () => now,
    ),
  );
  return loop.call(state) as Traced<S>;
}

type Arguments<P> = { -readonly [K in keyof P]: Traced<P[K]> };
export type Callable<P extends readonly unknown[], R> = (...args: { [K in keyof P]: Loose<Traced<P[K]>> }) => Traced<R>;

/** A function that may call itself, as `self`, to any depth. `params` and `result` are specs, or examples. */
export function recursive<const P extends readonly unknown[], const R, const Given extends Loose<Traced<R>>>(
  params: P,
  result: R,
  body: (self: Callable<P, R>, ...args: Arguments<P>) => Given,
): Callable<P, R> {
  let underway: Lambda | undefined;
  const self = (...args: unknown[]): unknown => {
    if (underway) return underway.call(args);
    const lambda = new Lambda(formOf(params), formOf(result));
    underway = lambda;
    try {
      lambda.define("the result", (given: Arguments<P>) => body(self as Callable<P, R>, ...given));
    } finally {
      underway = undefined;
    }
    return lambda.call(args);
  };
  return self as Callable<P, R>;
}
