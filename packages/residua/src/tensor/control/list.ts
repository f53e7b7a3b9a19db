import {
  type Atom,
  type Block,
  type DataDefinition,
  dataType,
  local,
  type Pattern,
  type Term,
  type Type,
  type TypeParameter,
  type Work,
} from "@residua/ir-core";
import { type DataValue, mismatch, type Path, showValue, type Value } from "@residua/runtime";
import { branched, Lambda } from "../trace/blocks.js";
import { inward, outward, unpackedValue } from "../trace/boundary.js";
import {
  atomsOf,
  conformed,
  declareTypes,
  type Form,
  formOf,
  type Spec,
  Structured,
  StructureSpec,
  typesOf,
  wrapped,
} from "../trace/forms.js";
import { recording } from "../trace/recording.js";
import { fieldsOf, packed, packedType } from "../trace/tuples.js";
import type { Scalar } from "../values/tensor.js";
import { traced } from "../values/traced-tensor.js";
import type { Loose, Traced } from "../values/trees.js";

const ITEM: TypeParameter = { kind: "parameter", name: "A" };

/** As in Relay's prelude. */
const LIST: DataDefinition = {
  name: "List",
  typeParams: [ITEM],
  constructors: [
    { name: "Cons", fields: [ITEM, dataType("List", [ITEM])] },
    { name: "Nil", fields: [] },
  ],
};

export class ListSpec<T = unknown> extends StructureSpec<T> {
  readonly type: Type;
  readonly itemType: Type;
  private readonly leafCount: number;

  constructor(readonly item: Form) {
    super();
    this.leafCount = typesOf(item).length;
    this.itemType = packedType(typesOf(item));
    this.type = dataType(LIST.name, [this.itemType]);
  }

  wrap(atom: Atom): List<unknown> {
    return new List(this, recording().hold(atom));
  }

  inner(): readonly Form[] {
    return [this.item];
  }

  declare(): void {
    recording().claim(`data type ${LIST.name}`, LIST);
    recording().types.set(LIST.name, LIST);
  }

  construct(ctor: "Cons" | "Nil", fields: readonly Atom[]): List<unknown> {
    declareTypes(this);
    return this.wrap(recording().bind({ kind: "construct", ctor, fields }, this.type));
  }

  *inward(value: unknown, path: Path, ancestors: Set<unknown>): Work<Value> {
    if (!Array.isArray(value)) mismatch(path, "an array", showValue(value));
    const items: Value[] = [];
    for (const [step, item] of value.entries()) {
      const leaves = yield* inward(this.item, item, { parent: path, step }, ancestors);
      items.push(leaves.length === 1 ? leaves[0]! : leaves);
    }
    return items;
  }

  *outward(value: Value): Work<unknown> {
    const items: Value[] = Array.isArray(value) ? value : [];
    for (let link = value as DataValue; link.ctor === "Cons"; link = link.fields[1] as DataValue)
      items.push(link.fields[0]!);
    const converted: unknown[] = [];
    for (const item of items) converted.push(yield* outward(this.item, unpackedValue(item, this.leafCount)));
    return converted;
  }
}

/** A list inside a traced function. Its length comes at run time. Outside, it is a plain array. */
export class List<out T> extends Structured {
  declare readonly spec: ListSpec;

  /** This list, with `item` in front. */
  prepend(item: T): List<T> {
    const first = packed(atomsOf(this.spec.item, item, "the item"));
    return this.spec.construct("Cons", [first, recording().use(this.recorded)]) as List<T>;
  }

  match<const R = Scalar>(cases: {
    empty: () => R | number;
    item: (first: T, rest: List<T>) => R | number;
  }): Traced<R> {
    const { spec } = this;
    const subject = recording().use(this.recorded);
    const [first, rest] = [local("first", spec.itemType), local("rest", spec.type)];
    const patterns: Pattern[] = [
      { kind: "construct", ctor: "Nil", fields: [] },
      { kind: "construct", ctor: "Cons", fields: [first, rest].map((bound) => ({ kind: "bind", local: bound })) },
    ];
    const ifItem = () => cases.item(wrapped(spec.item, fieldsOf(first)) as T, spec.wrap(rest) as List<T>);
    const choose = (blocks: Block[]): Term => ({
      kind: "match",
      subject,
      partial: false,
      clauses: blocks.map((body, i) => ({ pattern: patterns[i]!, body })),
    });
    return branched("the result of a case", [cases.empty, ifItem], choose) as Traced<R>;
  }

  /** Passes `state` through `step` with each item, first to last. */
  fold<const S, const Next extends Loose<Traced<S>>>(state: S, step: (state: Traced<S>, item: T) => Next): Traced<S> {
    const loop = new Lambda(formOf({ state, items: this }), formOf(state));
    loop.define("the state", (now: { state: Traced<S>; items: List<T> }) =>
      now.items.match<unknown>({
        empty: () => now.state,
        item: (first, items) =>
          loop.call({ state: conformed(loop.result!, step(now.state, first), "the next state"), items }),
      }),
    );
    return loop.call({ state, items: this }) as Traced<S>;
  }

  /** Like `fold`, but each step also gives an output, and those make a list. */
  scan<const S, const Next extends Loose<Traced<S>>, const Y>(
    state: S,
    step: (state: Traced<S>, item: T) => readonly [Next, Y],
  ): [Traced<S>, List<Traced<Y>>] {
    const { next, output } = scanStep(formOf(state), this.spec.item, step);
    const start: unknown = [state, new ListSpec(output).construct("Nil", [])];
    const [last, outputs] = this.fold(start, (now, item) => {
      const [before, done] = now as [unknown, List<unknown>];
      const [after, made] = next(before, item);
      return [after, done.prepend(made)];
    }) as [Traced<S>, List<Traced<Y>>];
    return [last, outputs.reverse()];
  }

  map<const Y>(change: (item: T) => Y): List<Traced<Y>> {
    return this.scan(undefined, (_, item) => [undefined, change(item)])[1];
  }

  reverse(): List<T> {
    const empty = this.spec.construct("Nil", []);
    return this.fold(empty, (done, item) => done.prepend(item)) as List<T>;
  }

  count(): Scalar<"int32"> {
    return this.fold(traced(0, "int32") as unknown as Scalar<"int32">, (count) => count.add(1));
  }
}

/** Traces the step of a scan as a function, because the form of its output must be known before the loop starts. */
export function scanStep(
  state: Form,
  item: Form,
  step: (state: never, item: never) => unknown,
): { next: (state: unknown, item: unknown) => [unknown, unknown]; output: Form } {
  const pair = (first: Form, second: Form): Form => ({ kind: "array", keys: ["0", "1"], parts: [first, second] });
  const lambda = new Lambda(pair(state, item));
  let output!: Form;
  lambda.define("the state and the output of a step", ([before, current]: [never, never]) => {
    const result = step(before, current);
    output = formOf((result as unknown[] | undefined)?.[1]);
    lambda.result = pair(state, output);
    return result;
  });
  return { next: (before, current) => lambda.call([before, current]) as [unknown, unknown], output };
}

/** The spec of a list of any length. */
export const list = <const S>(item: S): Spec<List<Traced<S>>> => new ListSpec(formOf(item));

/** A list with no items yet. `item` is a spec, or an example. */
export const emptyList = <const S>(item: S): List<Traced<S>> =>
  new ListSpec(formOf(item)).construct("Nil", []) as List<Traced<S>>;
