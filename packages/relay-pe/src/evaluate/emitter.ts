import { constantOf, local, type Span, type Term, type Type } from "@residua/ir-core";
import type { Cost } from "./budgets.js";
import { Clock, type Dynamic, type Partial, type Scope } from "./partial.js";

/** A moment to which evaluation can be rolled back. */
export interface Mark extends Cost {
  readonly scope: Scope;
  readonly kernels: number;
  readonly bindings: number;
  readonly trail: number;
  readonly time: number;
}

const FEWEST_ELEMENTS_IN_LARGE = 128;

const isLarge = (type: Type) =>
  type.kind === "tensor" &&
  type.shape.reduce((count, dim) => count * ((dim === "?" ? undefined : constantOf(dim)) ?? Infinity), 1) >=
    FEWEST_ELEMENTS_IN_LARGE;

/** Whether a rollback has spared the binding of `value`, and its block is still open. */
export function isInScope(value: Dynamic | undefined): value is Dynamic {
  if (!value?.place) return false;
  const { scope, index } = value.place;
  return scope.open && scope.bindings[index]?.local === value.atom;
}

/** Writes the residual program, one function at a time, and counts what that costs. */
export class Emitter implements Cost {
  readonly clock = new Clock();
  scope: Scope = { bindings: [], depth: 0, open: false };
  steps = 0;
  size = 0;
  kernels = 0;
  private readonly trail: (() => void)[] = [];

  beginFunction(): void {
    this.scope.open = false;
    this.scope = { bindings: [], depth: 0, open: true };
    this.trail.length = 0;
  }

  /** Goes into a block nested in the current one. Returns the way back. */
  enter(scope: Scope = { bindings: [], depth: this.scope.depth + 1, open: true }): () => void {
    const outer = this.scope;
    scope.open = true;
    this.scope = scope;
    return () => {
      scope.open = false;
      this.scope = outer;
    };
  }

  /** In an enclosing scope, the binding comes just before the branch that is being evaluated. */
  emit(term: Term, type: Type, name = "t", span?: Span, scope: Scope = this.scope): Dynamic {
    const bound = local(name, type);
    this.size++;
    if (term.kind === "op" && isLarge(type)) this.kernels++;
    const index = scope.bindings.push({ local: bound, term, span }) - 1;
    return this.clock.dynamic(bound, { scope, index });
  }

  parameter(name: string, type: Type): Dynamic {
    return this.clock.dynamic(local(name, type));
  }

  /** Field `index` of a tuple. */
  field(tuple: Partial, index: number, name?: string): Partial {
    if (tuple.kind === "tuple") return tuple.parts[index]!;
    const whole = tuple as Dynamic;
    whole.fields ??= [];
    const taken = whole.fields[index];
    if (isInScope(taken)) return taken;
    const type = (whole.type as Extract<Type, { kind: "tuple" }>).fields[index]!;
    const field = this.emit({ kind: "project", tuple: whole.atom, index }, type, name);
    field.fieldOf = { tuple: whole, index };
    whole.fields[index] = field;
    return field;
  }

  onRollback(undo: () => void): void {
    this.trail.push(undo);
  }

  mark(): Mark {
    const { scope, steps, size, kernels } = this;
    return {
      scope,
      steps,
      size,
      kernels,
      bindings: scope.bindings.length,
      trail: this.trail.length,
      time: this.clock.now,
    };
  }

  /** The steps stay spent. */
  rollBack(mark: Mark): void {
    while (this.trail.length > mark.trail) this.trail.pop()!();
    mark.scope.bindings.length = mark.bindings;
    this.size = mark.size;
    this.kernels = mark.kernels;
  }
}
