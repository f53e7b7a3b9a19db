// Traces the nested blocks of branches and functions.
import { type Block, type Func, functionType, type Local, local, type Term } from "@residua/ir-core";
import { callerSpan, fail } from "../errors.js";
import { atomsOf, declareTypes, type Form, formOf, typesOf, wrapped } from "./forms.js";
import { recording, Scope } from "./recording.js";
import { fieldsOf, finished, packedType } from "./tuples.js";

export const localsFor = (form: Form): Local[] => typesOf(form).map((type) => local("v", type));

/** Binds a term whose value holds the leaves of `form`, and gives that value. */
function boundAs(form: Form, term: Term): unknown {
  return wrapped(form, fieldsOf(recording().bind(term, packedType(typesOf(form)), callerSpan())));
}

/** Traces each arm in a block of its own, and binds the term that chooses among them. */
export function branched(
  what: string,
  arms: readonly (() => unknown)[],
  choose: (blocks: Block[]) => Term,
  known?: () => Form | undefined,
): unknown {
  const traces = arms.map((arm) => {
    const scope = new Scope();
    return { scope, value: recording().within(scope, arm) };
  });
  const form = known?.() ?? formOf(...traces.map(({ value }) => value));
  const blocks = traces.map(({ scope, value }) =>
    recording().within(scope, () => finished(scope, atomsOf(form, value, what))),
  );
  return boundAs(form, choose(blocks));
}

/** A Relay function of one traced value. It may use the values around it, and call itself once its result has a form. */
export class Lambda {
  private name: Local | undefined;

  constructor(
    readonly params: Form,
    public result?: Form,
  ) {
    declareTypes(params);
    if (result) declareTypes(result);
  }

  get atom(): Local {
    if (!this.result) fail("the type of the result is not known before the first recursive call: give a spec for it");
    this.name ??= local("f", functionType(typesOf(this.params), packedType(typesOf(this.result))));
    return this.name;
  }

  /** Traces `body` into a function, and binds it in the open block. */
  define(what: string, body: (value: never) => unknown): this {
    const fn = this.traced(what, localsFor(this.params), body);
    recording().append({ local: this.atom, term: { kind: "lambda", fn }, span: fn.span });
    return this;
  }

  traced(what: string, params: readonly Local[], body: (value: never) => unknown): Func {
    const scope = new Scope();
    const block = recording().within(scope, () => {
      const value = body(wrapped(this.params, params) as never);
      this.result ??= formOf(value);
      return finished(scope, atomsOf(this.result, value, what));
    });
    return { typeParams: [], params, resultType: packedType(typesOf(this.result!)), body: block, span: callerSpan() };
  }

  call(value: unknown, what = "the arguments"): unknown {
    const term: Term = { kind: "call", callee: this.atom, args: atomsOf(this.params, value, what) };
    return boundAs(this.result!, term);
  }
}
