// Tracing runs the user's function once, on handles in place of values. Each operation on a handle adds one typed
// binding to the block that is open, so the result is a typed Relay module, as inference would give for text.
import {
  type Atom,
  type Attributes,
  type Block,
  BlockBuilder,
  type DataDefinition,
  type Func,
  orRefuse,
  type Span,
  type Term,
  type Type,
  type TypeRules,
} from "@residua/ir-core";
import { OPERATORS, type Operator, type OperatorTable, typeRules } from "@residua/ops";
import { callerSpan, fail, located } from "../errors.js";

/** A block under construction: the body of a function, or an arm of a branch. */
export class Scope extends BlockBuilder {
  isOpen = true;
}

/** What a traced value holds. */
export interface Recorded {
  readonly atom: Atom;
  readonly scope: Scope;
}

const holdsTruthValues = (type: Type): boolean => type.kind === "tensor" && type.dtype === "bool";

/** Whether a check on a value of this type may be left to the run. */
function hasOpenExtent(type: Type): boolean {
  if (type.kind === "tuple") return type.fields.some(hasOpenExtent);
  return type.kind === "tensor" && type.shape.some((dim) => dim === "?" || dim.kind !== "literal");
}

let active: Recording | undefined;

export class Recording {
  readonly types = new Map<string, DataDefinition>();
  readonly functions = new Map<string, Func>();
  /** The names of the dimensions that the arguments settle. */
  readonly sizes = new Set<string>();
  operators: OperatorTable = OPERATORS;
  private rules: TypeRules = typeRules(OPERATORS);
  private scope = new Scope();
  private readonly owners = new Map<string, object>();
  private readonly constants = new Map<object, Atom>();
  /** Truth values that nothing has used yet, and where each was made. */
  private readonly unread = new Map<Atom, Span | undefined>();

  /** Runs `work` with a new recording as the current one. */
  static of<A>(work: (recording: Recording) => A): A {
    const outer = active;
    const recording = new Recording();
    active = recording;
    try {
      const result = work(recording);
      for (const span of recording.unread.values())
        fail(
          "this condition is never used. JavaScript's if, ?:, && and while cannot see its value: use cond, while or where, and join conditions with .and and .or",
          span,
        );
      return result;
    } finally {
      active = outer;
    }
  }

  /** Whether `owner` is new under `name`. Two owners cannot share one. */
  claim(name: string, owner: object): boolean {
    const known = this.owners.get(name);
    if (known && known !== owner) fail(`this program uses more than one ${name}: define it once, or give another name`);
    this.owners.set(name, owner);
    return !known;
  }

  addOperator(operator: Operator): void {
    if (!this.claim(`operator ${operator.name}`, operator)) return;
    this.operators = this.operators.extend([operator]);
    this.rules = typeRules(this.operators);
  }

  /** One constant for each array, however often it is used. */
  constantFor(array: object, make: () => Atom): Atom {
    if (!this.constants.has(array)) this.constants.set(array, make());
    return this.constants.get(array)!;
  }

  hold(atom: Atom): Recorded {
    return { atom, scope: this.scope };
  }

  use({ atom, scope }: Recorded): Atom {
    if (!scope.isOpen)
      fail("this value belongs to a branch, a loop body or a function that has ended: return it from there instead");
    this.unread.delete(atom);
    return atom;
  }

  /** Demands that a truth value be used, since a JavaScript `if` on one would go unnoticed. */
  watch(atom: Atom): Atom {
    if (holdsTruthValues(atom.type)) this.unread.set(atom, callerSpan());
    return atom;
  }

  bind(term: Term, type: Type, span?: Span): Atom {
    return this.scope.bind(term, type, span);
  }

  /** For a binding whose local must exist before its term. */
  append(binding: Block["bindings"][number]): void {
    this.scope.bindings.push(binding);
  }

  operate(op: string, args: readonly Atom[], attrs: Attributes): Atom {
    const types = args.map((arg) => arg.type);
    const type = located(() => orRefuse(this.rules.resultType(op, types, attrs)));
    // Reading the stack costs more than all the rest, so it is done only where the run may still refuse.
    const mayFail = op === "assert" || hasOpenExtent(type) || types.some(hasOpenExtent);
    return this.watch(this.bind({ kind: "op", op, args, attrs }, type, mayFail ? callerSpan() : undefined));
  }

  /** Runs `work` with `scope` as the open block. Its values can be used only while it is entered. */
  within<A>(scope: Scope, work: () => A): A {
    const outer = this.scope;
    this.scope = scope;
    scope.isOpen = true;
    try {
      return work();
    } finally {
      scope.isOpen = false;
      this.scope = outer;
    }
  }
}

export function recording(): Recording {
  return active ?? fail("tensors are computed only inside a function that is given to compile or trainer");
}
