// Runs a block on partly static values. What depends only on static parts happens now. The rest is written, in its
// original order, to the residual block that is open.
import {
  type Atom,
  type Binding,
  type Block,
  constant,
  descend,
  type Func,
  freeLocals,
  type Local,
  type Module,
  type Pattern,
  scalarBytes,
  type Term,
  type TypeRules,
  typeOfFunc,
  type Work,
} from "@residua/ir-core";
import type { Emitter } from "./emitter.js";
import { narrow } from "./extents.js";
import { type Arm, joinArms } from "./join.js";
import { asTested, type Candidate, planMatch, residualPattern } from "./match.js";
import type { OperatorEvaluator } from "./operators.js";
import type { Code, Compound, Dynamic, Partial } from "./partial.js";
import type { Residualiser } from "./residualise.js";
import type { Store } from "./store.js";

type Environment = Map<Local, Partial>;
type Of<Kind extends Term["kind"]> = Extract<Term, { kind: Kind }>;

/** It gives no value when an enclosing unfolding is to be rolled back. */
export type Evaluation = Work<Partial | undefined>;

export interface EvaluatorParts {
  readonly module: Module;
  readonly rules: TypeRules;
  /** The bindings whose values are never built into a residual function. */
  readonly opaque: ReadonlySet<Local>;
  readonly emitter: Emitter;
  readonly residualiser: Residualiser;
  readonly store: Store;
  readonly operators: OperatorEvaluator;
  readonly call: (callee: Partial, args: readonly Partial[], binding: Binding) => Evaluation;
}

export class Evaluator {
  private readonly codes = new Map<Func, Code>();
  private readonly globals = new Map<string, Compound>();

  constructor(private readonly parts: EvaluatorParts) {}

  global(name: string): Compound {
    if (!this.globals.has(name)) {
      const code = this.code(`@${name}`, this.parts.module.functions.get(name)!);
      this.globals.set(
        name,
        this.parts.emitter.clock.compound({ kind: "closure", type: code.type, code }, [], undefined),
      );
    }
    return this.globals.get(name)!;
  }

  body(closure: Compound, args: readonly Partial[]): Evaluation {
    const { fn, captures, self } = closure.code!;
    const environment: Environment = new Map();
    if (self) environment.set(self, closure);
    for (const [i, captured] of captures.entries()) this.bind(environment, captured, closure.parts[i]!, fn.span);
    for (const [i, param] of fn.params.entries()) this.bind(environment, param, args[i]!, fn.span);
    return this.block(fn.body, environment);
  }

  private code(name: string, fn: Func, self?: Local): Code {
    if (!this.codes.has(fn)) {
      const captures = self ? freeLocals(fn).filter((free) => free !== self) : [];
      this.codes.set(fn, { id: this.codes.size + 1, name, fn, type: typeOfFunc(fn), captures, self });
    }
    return this.codes.get(fn)!;
  }

  private bind(environment: Environment, local: Local, value: Partial, span: Binding["span"]): void {
    environment.set(local, narrow(this.parts.emitter, this.parts.rules, value, local.type, span));
  }

  private value(atom: Atom, environment: Environment): Partial {
    if (atom.kind === "local") return environment.get(atom)!;
    return atom.kind === "global" ? this.global(atom.name) : this.parts.emitter.clock.literal(atom);
  }

  private values(atoms: readonly Atom[], environment: Environment): Partial[] {
    return atoms.map((atom) => this.value(atom, environment));
  }

  private *block({ bindings, result }: Block, environment: Environment): Evaluation {
    for (const binding of bindings) {
      const { local, term, span } = binding;
      this.parts.emitter.steps++;
      const nested = this.control(binding, environment);
      const value = nested ? yield* descend(nested) : this.simple(binding, environment);
      if (!value) return undefined;
      // A check of extents after a tail call would take it out of tail position.
      if (nested && local === result && term === bindings.at(-1)!.term) return value;
      this.bind(environment, local, value, span);
    }
    return this.value(result, environment);
  }

  private control(binding: Binding, environment: Environment): Evaluation | undefined {
    const { term } = binding;
    if (term.kind === "if") return this.conditional(term, binding, environment);
    if (term.kind === "match") return this.match(term, binding, environment);
    if (term.kind !== "call") return undefined;
    return this.parts.call(this.value(term.callee, environment), this.values(term.args, environment), binding);
  }

  private simple(binding: Binding, environment: Environment): Partial {
    const { emitter, store, operators, residualiser } = this.parts;
    const { clock, scope } = emitter;
    const { local, span } = binding;
    const term = binding.term as Exclude<Term, Of<"if" | "match" | "call" | "instantiate">>;
    switch (term.kind) {
      case "local":
      case "global":
      case "constant":
        return this.value(term, environment);
      case "op":
        return operators.apply(term, this.values(term.args, environment), binding);
      case "tuple":
        return clock.tuple(this.values(term.fields, environment));
      case "project":
        return emitter.field(this.value(term.tuple, environment), term.index, local.name);
      case "construct":
        return clock.compound(
          {
            kind: "construct",
            type: local.type,
            ctor: term.ctor,
            origin: local,
            isOpaque: this.parts.opaque.has(local),
          },
          this.values(term.fields, environment),
          scope,
        );
      case "lambda": {
        const code = this.code(`%${local.name}`, term.fn, local);
        return clock.compound(
          { kind: "closure", type: code.type, code },
          this.values(code.captures, environment),
          scope,
        );
      }
      case "ref":
        return clock.cell(local.name, local.type, this.value(term.value, environment), scope);
      case "refRead":
        return store.read(this.value(term.cell, environment), binding);
      case "refWrite":
        store.write(this.value(term.cell, environment), this.value(term.value, environment), binding);
        return clock.tuple([]);
      case "grad": {
        const fn = this.value(term.fn, environment);
        if (fn.kind === "closure") fn.isDifferentiated = true;
        return emitter.emit({ kind: "grad", fn: residualiser.atom(fn) }, local.type, local.name, span);
      }
    }
  }

  private conditional(term: Of<"if">, binding: Binding, environment: Environment): Evaluation {
    const condition = asTested(this.value(term.condition, environment));
    if (condition.kind === "tensor")
      return this.block(condition.atom.value.bytes[0] ? term.ifTrue : term.ifFalse, environment);
    const { emitter } = this.parts;
    const unknown = condition as Dynamic;
    const arm = (block: Block, truth: number) => () => {
      unknown.tested = { value: emitter.clock.tensor(constant(scalarBytes("bool", truth))), scope: emitter.scope };
      return this.block(block, environment);
    };
    return this.branch([arm(term.ifTrue, 1), arm(term.ifFalse, 0)], binding, (blocks) => ({
      kind: "if",
      condition: unknown.atom,
      ifTrue: blocks[0]!,
      ifFalse: blocks[1]!,
    }));
  }

  private match(term: Of<"match">, binding: Binding, environment: Environment): Evaluation {
    const { emitter, residualiser, module } = this.parts;
    const subject = this.value(term.subject, environment);
    // Where no clause fits, a `match?` with no clauses stays: that is an error only if this code runs.
    const plan = planMatch(emitter, subject, term.clauses);
    const enter = ({ bound, body }: Candidate) => {
      for (const [local, value] of bound) this.bind(environment, local, value, binding.span);
      return this.block(body, environment);
    };
    const { candidates, columns } = plan;
    if (candidates[0]?.tests.size === 0) return enter(candidates[0]);
    const tested = [...columns.values()];
    const residual = residualiser.atom(tested.length === 1 ? tested[0]! : emitter.clock.tuple(tested));
    const patterns: Pattern[] = [];
    const arms = candidates.map((candidate) => () => {
      patterns.push(residualPattern(emitter, module, plan, candidate));
      return enter(candidate);
    });
    return this.branch(arms, binding, (blocks) => ({
      kind: "match",
      subject: residual,
      clauses: blocks.map((body, i) => ({ pattern: patterns[i]!, body })),
      partial: (term.partial || candidates.length === 0) && candidates.every(({ tests }) => tests.size > 0),
    }));
  }

  private *branch(
    starts: readonly (() => Evaluation)[],
    { local, span }: Binding,
    assemble: (blocks: readonly Block[]) => Term,
  ): Evaluation {
    const { emitter, residualiser } = this.parts;
    if (starts.length === 0) return emitter.emit(assemble([]), local.type, local.name, span);
    const arms: Arm[] = [];
    for (const start of starts) {
      const leave = emitter.enter();
      const { scope } = emitter;
      const value = yield* descend(start());
      leave();
      if (!value) return undefined;
      arms.push({ scope, value });
    }
    return joinArms(emitter, residualiser, arms, (blocks, type) =>
      emitter.emit(assemble(blocks), type, local.name, span),
    );
  }
}
