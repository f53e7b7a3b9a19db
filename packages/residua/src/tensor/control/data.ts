// Data types that the user defines: a choice among named cases, each with named fields.
import { type Atom, type Block, dataType, type Term, type Type, type Work } from "@residua/ir-core";
import { type DataValue, mismatch, type Path, showValue, type Value } from "@residua/runtime";
import { fail } from "../errors.js";
import { branched, Lambda, localsFor } from "../trace/blocks.js";
import { inward, outward } from "../trace/boundary.js";
import {
  assembled,
  atomsOf,
  declareTypes,
  type Form,
  forEachLeaf,
  formOf,
  type Group,
  mapSpecs,
  reachableSpecs,
  Spec,
  Structured,
  StructureSpec,
  typesOf,
  wrapped,
} from "../trace/forms.js";
import { recording } from "../trace/recording.js";
import type { AnyTensor, Scalar } from "../values/tensor.js";
import type { Host, Loose, Role, Traced } from "../values/trees.js";
import { List, ListSpec } from "./list.js";

interface Self {
  readonly isSelf: true;
}

type WithSelf<T, Inner> = T extends Self
  ? Inner
  : T extends List<infer Item>
    ? List<WithSelf<Item, Inner>>
    : T extends AnyTensor | Structured
      ? T
      : { [K in keyof T]: WithSelf<T[K], Inner> };

/** A case that does not hold `Inner` must not mention it, or the type checker would settle it before it has seen a result. */
type Handlers<Cases, Inner, R> = {
  [K in keyof Cases]: Cases[K] extends WithSelf<Cases[K], never>
    ? (fields: Cases[K]) => R
    : (fields: WithSelf<Cases[K], Inner>) => R;
};

/** Outside a program, a value is a plain object: its fields, and the name of its case as `kind`. */
export type VariantValue<Cases, As extends Role> = {
  [K in keyof Cases]: {
    [F in keyof Cases[K] | "kind"]: F extends keyof Cases[K] ? Host<WithSelf<Cases[K][F], Variant<Cases>>, As> : K;
  };
}[keyof Cases];

/** A spec, with a function for each case that makes a value of it inside a traced function. */
export type DataType<Cases> = Spec<Variant<Cases>> & {
  readonly [K in keyof Cases]: (
    ...fields: keyof Cases[K] extends never ? [] : [Loose<WithSelf<Cases[K], Variant<Cases>>>]
  ) => Variant<Cases>;
};

class SelfSpec extends Spec<Self> {
  readonly type: Type = dataType("self");

  wrap(): never {
    return fail("self stands only among the fields of a data type");
  }
}

/** Among the fields of a data type, the type itself. */
export const self: Spec<Self> = new SelfSpec();

interface Case {
  readonly kind: string;
  /** Relay wants the constructors of all types to differ. */
  readonly ctor: string;
  readonly fields: Form;
}

class DataSpec extends StructureSpec {
  readonly type: Type;
  readonly cases: readonly Case[];

  constructor(
    private readonly name: string,
    cases: Readonly<Record<string, unknown>>,
  ) {
    super();
    this.type = dataType(name);
    const resolved = (form: Form): Form =>
      mapSpecs(form, (spec) =>
        spec === self ? this : spec instanceof ListSpec ? new ListSpec(resolved(spec.item)) : spec,
      );
    this.cases = Object.entries(cases).map(([kind, given]) => {
      const fields = resolved(formOf(given)) as Group;
      if (fields.kind !== "object" || fields.keys.includes("kind"))
        fail(`the case ${kind} needs an object of fields, none of them named kind`);
      return { kind, ctor: `${name}_${kind}`, fields };
    });
  }

  wrap(atom: Atom): Variant<unknown> {
    return new Variant(this, recording().hold(atom));
  }

  inner(): readonly Form[] {
    return this.cases.map(({ fields }) => fields);
  }

  declare(): void {
    const { name } = this;
    if (!recording().claim(`data type ${name}`, this)) return;
    const constructors = this.cases.map(({ ctor, fields }) => ({ name: ctor, fields: typesOf(fields) }));
    recording().types.set(name, { name, typeParams: [], constructors });
  }

  construct({ kind, ctor, fields }: Case, given: unknown): Variant<unknown> {
    declareTypes(this);
    return this.wrap(recording().bind({ kind: "construct", ctor, fields: atomsOf(fields, given, kind) }, this.type));
  }

  *inward(value: unknown, path: Path, ancestors: Set<unknown>): Work<Value> {
    const kind = (value as Partial<Case> | undefined)?.kind;
    const found = this.cases.find((known) => known.kind === kind);
    if (!found)
      mismatch(
        path,
        `a ${this.name} whose kind is ${this.cases.map((known) => `"${known.kind}"`).join(" or ")}`,
        showValue(kind ?? value),
      );
    if (ancestors.has(value)) mismatch(path, "a finite value", "one that holds itself");
    ancestors.add(value);
    const fields = yield* inward(found.fields, value, path, ancestors);
    ancestors.delete(value);
    return { ctor: found.ctor, fields };
  }

  *outward(value: Value): Work<unknown> {
    const { ctor, fields } = value as DataValue;
    const found = this.cases.find((known) => known.ctor === ctor)!;
    return { kind: found.kind, ...((yield* outward(found.fields, fields)) as object) };
  }
}

type Untyped = Readonly<Record<string, (fields: unknown) => unknown>>;

/** Traces `handle` on the fields of each of `cases`, in their order. */
function matched(
  subject: Structured,
  cases: readonly Case[],
  handlers: Untyped,
  handle: (one: Case, fields: unknown) => unknown,
  known?: () => Form | undefined,
): unknown {
  const missing = cases.find(({ kind }) => typeof handlers[kind] !== "function");
  if (missing) fail(`there is no function for the case ${missing.kind}`);
  const atom = recording().use(subject.recorded);
  const locals = cases.map(({ fields }) => localsFor(fields));
  const arms = cases.map((one, i) => () => handle(one, wrapped(one.fields, locals[i]!)));
  const clauseOf = (body: Block, i: number) => ({
    pattern: {
      kind: "construct",
      ctor: cases[i]!.ctor,
      fields: locals[i]!.map((local) => ({ kind: "bind", local }) as const),
    } as const,
    body,
  });
  return branched(
    "the result of a case",
    arms,
    (blocks): Term => ({ kind: "match", subject: atom, partial: false, clauses: blocks.map(clauseOf) }),
    known,
  );
}

/** A value of a data type, inside a traced function. */
export class Variant<Cases> extends Structured {
  declare readonly cases: Cases;

  /** Runs the function for the case that this value is, on its fields. */
  match<const R = Scalar>(handlers: Handlers<Cases, Variant<Cases>, R | number>): Traced<R>;
  match(given: unknown): unknown {
    const handlers = given as Untyped;
    return matched(this, (this.spec as DataSpec).cases, handlers, ({ kind }, fields) => handlers[kind]!(fields));
  }

  /**
   * Like `match`, from the leaves up: in place of each field of this type, a function gets the result for that field.
   * The type of the result is that of the cases that hold no such field, unless `result` gives a spec for it.
   */
  fold<const S>(result: S, handlers: Handlers<Cases, Traced<S>, Loose<Traced<S>>>): Traced<S>;
  fold<R>(handlers: Handlers<Cases, NoInfer<R>, R>): R;
  fold(...args: unknown[]): unknown {
    const handlers = args.at(-1) as Untyped;
    const spec = this.spec as DataSpec;
    const holdsSelf = (form: Form) => reachableSpecs(form).has(spec);
    const lambda = new Lambda(spec, args.length === 2 ? formOf(args[0]) : undefined);
    const folded = (form: Form, value: unknown): unknown => {
      const leaves: unknown[] = [];
      forEachLeaf(form, value, "the fields", (inner, leaf) => {
        if (leaf instanceof List && holdsSelf(inner)) leaves.push(leaf.map((item) => folded(leaf.spec.item, item)));
        else leaves.push(inner === spec ? lambda.call(leaf) : leaf);
      });
      return assembled(form, leaves);
    };
    const handle = ({ kind, fields }: Case, given: unknown) => {
      const value = handlers[kind]!(folded(fields, given));
      lambda.result ??= formOf(value);
      return value;
    };
    const leavesFirst = spec.cases.toSorted((a, b) => Number(holdsSelf(a.fields)) - Number(holdsSelf(b.fields)));
    lambda.define("the result", (part: Variant<unknown>) =>
      matched(part, leavesFirst, handlers, handle, () => lambda.result),
    );
    return lambda.call(this);
  }
}

/** Defines a data type from the fields of each of its cases, whose names start with a capital. */
export function data<const Cases extends Readonly<Record<string, object>>>(
  name: string,
  cases: Cases,
): DataType<Traced<Cases>> {
  const names = [name, ...Object.keys(cases)];
  const odd = names.find((each) => !/^[A-Z][A-Za-z\d]*$/.test(each));
  if (odd !== undefined)
    fail(`expected a name of letters and digits that starts with a capital, got ${showValue(odd)}`);
  if (names.length === 1) fail(`the data type ${name} needs at least one case`);
  const spec = new DataSpec(name, cases);
  const makers = spec.cases.map((one) => [one.kind, (fields: unknown = {}) => spec.construct(one, fields)]);
  return Object.assign(spec, Object.fromEntries(makers));
}
