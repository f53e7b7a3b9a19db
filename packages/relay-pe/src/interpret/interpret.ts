// The reference meaning of Relay. Pending blocks are frames on an explicit stack, so recursion is bounded by a stated
// limit and not by the engine, and a call in tail position replaces its frame.
import {
  type Atom,
  attempt,
  type Binding,
  type Block,
  type Diagnostic,
  freeLocals,
  fromBytes,
  type Local,
  type Module,
  orRefuse,
  type Pattern,
  printType,
  refuse,
  type TensorValue,
} from "@residua/ir-core";
import { evaluateOperator, type OperandValue, type OperatorTable } from "@residua/ops";
import type * as E from "fp-ts/lib/Either.js";
import {
  type CellValue,
  type ClosureValue,
  checkArgument,
  type DataValue,
  describeValue,
  isTuple,
  shapeFits,
  type Value,
} from "./value.js";

export interface InterpretOptions {
  readonly operators: OperatorTable;
  /** The function to call: `main` unless given. */
  readonly entry?: string | undefined;
  /** Named dimensions. One that stands alone as an extent of a parameter is read from the argument. */
  readonly sizes?: ReadonlyMap<string, number> | undefined;
  /** Refuse to evaluate more bindings than this. */
  readonly maxSteps?: number | undefined;
  /** Asked now and then, so that a program whose data grows without end is refused before the heap is full. */
  readonly isOutOfMemory?: (() => boolean) | undefined;
}

const MAX_FRAMES = 1_000_000;
const STEPS_BETWEEN_MEMORY_CHECKS = 4096;

type Environment = Map<Local, Value>;

interface Frame {
  readonly block: Block;
  readonly environment: Environment;
  /** The binding that is being evaluated. */
  position: number;
}

function matches(pattern: Pattern, value: Value, environment: Environment): boolean {
  if (pattern.kind === "bind") environment.set(pattern.local, value);
  if (pattern.kind === "bind" || pattern.kind === "wildcard") return true;
  if (pattern.kind === "construct" && pattern.ctor !== (value as DataValue).ctor) return false;
  const fields = isTuple(value) ? value : (value as DataValue).fields;
  return pattern.fields.every((field, i) => matches(field, fields[i]!, environment));
}

class Interpreter {
  private readonly frames: Frame[] = [];

  constructor(
    private readonly module: Module,
    private readonly operators: OperatorTable,
    private readonly sizes: Map<string, number>,
  ) {}

  run(entry: ClosureValue, args: readonly Value[], options: InterpretOptions): Value {
    const { maxSteps = Number.POSITIVE_INFINITY, isOutOfMemory } = options;
    const { frames } = this;
    frames.push(this.enter(entry, args));
    for (let steps = 0; steps <= maxSteps; steps++) {
      if ((steps + 1) % STEPS_BETWEEN_MEMORY_CHECKS === 0 && isOutOfMemory?.())
        refuse("out of memory: the interpreter's values have filled the heap");
      const frame = frames[frames.length - 1]!;
      const { bindings, result } = frame.block;
      const binding = bindings[frame.position];
      if (!binding) {
        const value = this.lookUp(result, frame.environment);
        frames.pop();
        if (frames.length === 0) return value;
        this.advance(frames[frames.length - 1]!, value);
        continue;
      }
      const outcome = this.step(binding, frame.environment);
      if (!("block" in outcome)) this.advance(frame, outcome);
      else if (frame.position === bindings.length - 1 && binding.local === result) frames[frames.length - 1] = outcome;
      else if (frames.push(outcome) > MAX_FRAMES)
        refuse(`the interpreter allows ${MAX_FRAMES} unfinished calls and branches`, binding.span);
    }
    return refuse(`the program did not end within ${maxSteps} steps`);
  }

  private advance(frame: Frame, value: Value): void {
    const { local, span } = frame.block.bindings[frame.position++]!;
    this.bind(frame.environment, local, value, span);
  }

  /** An extent that was `?` is checked where the value gets a type that states it. */
  private bind(environment: Environment, local: Local, value: Value, span: Binding["span"]): void {
    const { type } = local;
    if (type.kind === "tensor" && type.shape.length > 0)
      if (!shapeFits((value as TensorValue).shape, type.shape, this.sizes))
        refuse(`expected ${printType(type)}, but got ${describeValue(value)}`, span);
    environment.set(local, value);
  }

  private enter({ fn, captured }: ClosureValue, args: readonly Value[]): Frame {
    const environment = new Map(captured);
    for (let i = 0; i < args.length; i++) this.bind(environment, fn.params[i]!, args[i]!, fn.span);
    return { block: fn.body, environment, position: 0 };
  }

  private lookUp(atom: Atom, environment: Environment): Value {
    if (atom.kind === "local") return environment.get(atom)!;
    if (atom.kind === "constant") return fromBytes(atom.value);
    return { fn: this.module.functions.get(atom.name)!, captured: new Map() };
  }

  /** The value of a binding, or the frame that will give it. */
  private step({ local, term, span }: Binding, environment: Environment): Value | Frame {
    const get = (atom: Atom) => this.lookUp(atom, environment);
    switch (term.kind) {
      case "local":
      case "global":
      case "constant":
        return get(term);
      case "instantiate":
        return get(term.generic);
      case "op": {
        const operands = term.args.map(get) as OperandValue[];
        return orRefuse(evaluateOperator(this.operators, term.op, operands, term.attrs, this.sizes), span);
      }
      case "call":
        return this.enter(get(term.callee) as ClosureValue, term.args.map(get));
      case "tuple":
        return term.fields.map(get);
      case "project":
        return (get(term.tuple) as readonly Value[])[term.index]!;
      case "construct":
        return { ctor: term.ctor, fields: term.fields.map(get) };
      case "if": {
        const block = (get(term.condition) as TensorValue).data[0] ? term.ifTrue : term.ifFalse;
        return { block, environment, position: 0 };
      }
      case "match": {
        const subject = get(term.subject);
        const clause = term.clauses.find(({ pattern }) => matches(pattern, subject, environment));
        if (!clause) refuse(`no clause of this match fits ${describeValue(subject)}`, span);
        return { block: clause.body, environment, position: 0 };
      }
      case "lambda": {
        const captured = new Map<Local, Value>();
        const closure = { fn: term.fn, captured };
        for (const free of freeLocals(term.fn)) captured.set(free, free === local ? closure : get(free));
        return closure;
      }
      case "ref":
        return { content: get(term.value) };
      case "refRead":
        return (get(term.cell) as CellValue).content;
      case "refWrite":
        (get(term.cell) as CellValue).content = get(term.value);
        return [];
      case "grad":
        return refuse("the interpreter cannot run grad: expand gradients first", span);
    }
  }
}

/** Runs a typed module with no optimisation. The result may share memory with the arguments and the constants. */
export function interpret(
  module: Module,
  args: readonly Value[],
  options: InterpretOptions,
): E.Either<Diagnostic, Value> {
  const { operators, entry = "main" } = options;
  return attempt(() => {
    const fn = module.functions.get(entry) ?? refuse(`the module has no @${entry}`);
    if (args.length !== fn.params.length)
      refuse(`@${entry} takes ${fn.params.length} arguments, but got ${args.length}`);
    const sizes = new Map(options.sizes);
    const checkArguments = () => {
      for (const [i, param] of fn.params.entries()) checkArgument(module, param, args[i]!, sizes);
    };
    checkArguments();
    // An extent such as `2 * n` may come before the argument that settles `n`.
    if (sizes.size > 0) checkArguments();
    return new Interpreter(module, operators, sizes).run({ fn, captured: new Map() }, args, options);
  });
}
