// Loops over a list, over the first axis of tensors, or over a count.
import { tensorType } from "@residua/ir-core";
import { fail } from "../errors.js";
import { assembled, conformed, type Form, forEachLeaf, formOf, mapSpecs, specsOf, TensorSpec } from "../trace/forms.js";
import type { Integer } from "../values/arrays.js";
import type { Minus, Plus } from "../values/ranks.js";
import { extentOf, type Size, sizeOf } from "../values/size.js";
import type { AnyTensor, Scalar, TensorOf } from "../values/tensor.js";
import { operate, type TracedTensor, traced } from "../values/traced-tensor.js";
import type { Loose, Traced } from "../values/trees.js";
import { whileLoop } from "./branches.js";
import { List, scanStep } from "./list.js";

type Row<T> = T extends AnyTensor<infer D, infer R> ? TensorOf<D, Minus<R, 1>> : { [K in keyof T]: Row<T[K]> };
type Stacked<T> = T extends AnyTensor<infer D, infer R> ? TensorOf<D, Plus<R, 1>> : { [K in keyof T]: Stacked<T[K]> };
type ItemOf<Items> = Items extends List<infer T> ? T : Row<Traced<Items>>;
type Step<S, Item, Result> = (state: Traced<S>, item: Item) => Result;

/** Passes `state` through `step` `count` times. The step also gets its number, from 0. */
export function repeat<const S, const Next extends Loose<Traced<S>>>(
  count: number | Size | AnyTensor<Integer, 0>,
  state: S,
  step: Step<S, Scalar<"int32">, Next>,
): Traced<S> {
  const given = traced(count, "int32");
  if (given.rank !== 0 || !given.dtype.includes("int"))
    fail(`expected an integer of rank 0 as the count, got ${given}`);
  const end = given.cast("int32") as unknown as Scalar<"int32">;
  const form = formOf(state);
  const start: unknown = [state, traced(0, "int32")];
  type Now = [state: Traced<S>, index: Scalar<"int32">];
  const next = ([before, index]: Now) => [conformed(form, step(before, index), "the next state"), index.add(1)];
  const last = whileLoop(
    start,
    (now) => (now as Now)[1].lt(end),
    (now) => next(now as Now),
  );
  return (last as Now)[0];
}

function tensorsOf(form: Form, value: unknown, what: string): TracedTensor[] {
  const tensors: TracedTensor[] = [];
  forEachLeaf(form, value, what, (spec, leaf) => {
    if (!(spec instanceof TensorSpec)) fail(`${what} must be tensors, or arrays or objects of them`);
    tensors.push(traced(leaf, spec.type.dtype));
  });
  return tensors;
}

/** Tensors that are stepped through together, along their first axis. */
function rowsOf(items: unknown): { count: number | Size; row: Form; at: (index: unknown) => unknown } {
  const form = formOf(items);
  const tensors = tensorsOf(form, items, "the items");
  if (tensors.length === 0 || tensors.some(({ rank }) => rank === 0))
    fail("the items must be a list, or tensors that have an axis");
  const count = tensors[0]!.shape[0]!;
  const checked = tensors.map((x) => x.withShape(x.shape.with(0, count), "the items"));
  const row = mapSpecs(
    form,
    ({ type }) =>
      new TensorSpec(type.kind === "tensor" ? tensorType(type.dtype, type.shape.slice(1)) : fail("expected tensors")),
  );
  return {
    count,
    row,
    at: (index) =>
      assembled(
        form,
        checked.map((x) => x.take(index)),
      ),
  };
}

/** Passes `state` through `step` with each item of a list, or each row of a tensor or of several with as many rows. */
export function fold<const Items, const S, const Next extends Loose<Traced<S>>>(
  items: Items,
  state: S,
  step: Step<S, ItemOf<Items>, Next>,
): Traced<S> {
  if (items instanceof List) return items.fold(state, step);
  const rows = rowsOf(items);
  return repeat(rows.count, state, (now, index) => step(now, rows.at(index) as ItemOf<Items>));
}

/** Like `fold`, but each step also gives an output. Those make a list if the items are one, and are stacked if not. */
export function scan<const Items, const S, const Next extends Loose<Traced<S>>, const Y>(
  items: Items,
  state: S,
  step: Step<S, ItemOf<Items>, readonly [Next, Y]>,
): [Traced<S>, Items extends List<unknown> ? List<Traced<Y>> : Stacked<Traced<Y>>];
export function scan(items: unknown, state: unknown, step: (state: never, item: never) => unknown): [unknown, unknown] {
  if (items instanceof List) return items.scan(state, step as never);
  const rows = rowsOf(items);
  const { next, output } = scanStep(formOf(state), rows.row, step);
  const empty = specsOf(output).map(({ type }) => {
    if (type.kind !== "tensor") fail("the outputs of a scan over tensors must be tensors");
    const shape = type.shape.map((dim) =>
      dim === "?" ? fail("the outputs of a scan over tensors must all have one shape") : extentOf(dim),
    );
    return operate("zeros", [], {
      shape: [rows.count, ...shape].map(sizeOf),
      dtype: type.dtype,
    });
  });
  const start: unknown = [state, empty];
  const [last, stacks] = repeat(rows.count, start, (now, index) => {
    const [before, done] = now as [unknown, TracedTensor[]];
    const [after, made] = next(before, rows.at(index));
    return [after, tensorsOf(output, made, "the outputs").map((row, i) => done[i]!.with(index, row))];
  }) as [unknown, TracedTensor[]];
  return [last, assembled(output, stacks)];
}
