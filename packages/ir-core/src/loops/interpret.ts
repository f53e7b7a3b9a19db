import { byteWidth, isDType, type ScalarType } from "../dtype.js";
import {
  evaluateBinary,
  evaluateBitcast,
  evaluateCast,
  evaluateUnary,
  scalarBytes,
  scalarOf,
} from "../scalar/evaluate.js";
import type { Expr, Scalar, Variable } from "../scalar/expr.js";
import { descend, runWork, type Work } from "../trampoline.js";
import type { LoopFunction, LoopProgram, Statement } from "./statement.js";

/** One scalar for each lane. An address is a position in the interpreter's memory. */
export type Lanes = readonly Scalar[];

export interface InterpretOptions {
  readonly sizes?: Readonly<Record<string, number>>;
  /** The most workspace that `reserve` grants. */
  readonly mostBytes?: number;
  /** Is told of each access to memory. */
  readonly watch?: (access: "read" | "write", address: number, bytes: number) => void;
}

type Frame = Map<Variable, Lanes>;
type Exit =
  | Extract<Statement, { kind: "break" | "continue" | "abort" }>
  | { readonly kind: "return"; readonly results: readonly Lanes[] }
  | undefined;

const ALIGNMENT = 64;

/**
 * The meaning of loop IR, written to be plain rather than fast. Every loop runs in order, `mulAdd` rounds twice, and
 * an access outside the constants and the workspace throws.
 */
export class LoopInterpreter {
  /** Replaced by a longer array when the program reserves more. */
  memory: Uint8Array;
  readonly constants: number = ALIGNMENT;
  readonly workspace: number;
  private readonly functions: ReadonlyMap<string, LoopFunction>;

  constructor(
    private readonly program: LoopProgram,
    private readonly options: InterpretOptions = {},
  ) {
    this.workspace = this.constants + Math.ceil(program.constantBytes / ALIGNMENT) * ALIGNMENT;
    this.memory = new Uint8Array(this.workspace + program.workspaceBytes);
    this.functions = new Map(program.functions.map((fn) => [fn.name, fn]));
  }

  /** The results of any function of the program, or `undefined` if it aborts. */
  call(name: string, args: readonly Lanes[] = []): readonly Lanes[] | undefined {
    return runWork(this.invoke(name, args));
  }

  private *invoke(name: string, args: readonly Lanes[]): Work<readonly Lanes[] | undefined> {
    const fn = this.functions.get(name);
    if (!fn) throw new Error(`there is no function ${name}`);
    const exit = yield* descend(this.run(fn.body, new Map(fn.params.map((param, i) => [param, args[i]!]))));
    return exit?.kind === "abort" ? undefined : exit?.kind === "return" ? exit.results : [];
  }

  private bytesAt(access: "read" | "write", address: number, bytes: number): Uint8Array {
    const lowest = access === "read" ? this.constants : this.workspace;
    if (bytes > 0 && (address < lowest || address + bytes > this.memory.length))
      throw new Error(`a ${access} of ${bytes} bytes at ${address} is out of bounds`);
    this.options.watch?.(access, address, bytes);
    return this.memory.subarray(address, address + bytes);
  }

  private read(type: ScalarType, address: number): Scalar {
    const dtype = isDType(type) ? type : "int64";
    const held = scalarOf({ dtype, shape: [], bytes: this.bytesAt("read", address, byteWidth(type)) });
    return evaluateCast(type, dtype, held);
  }

  private write(type: ScalarType, address: number, value: Scalar): void {
    this.bytesAt("write", address, byteWidth(type)).set(scalarBytes(isDType(type) ? type : "int64", value).bytes);
  }

  private number(e: Expr, frame: Frame): number {
    return Number(this.value(e, frame)[0]);
  }

  private value(e: Expr, frame: Frame): Lanes {
    const of = (operand: Expr) => this.value(operand, frame);
    const eachLane = (f: (at: number) => Scalar) => Array.from({ length: e.lanes }, (_, at) => f(at));
    switch (e.kind) {
      case "literal":
        return [e.value];
      case "variable":
      case "size": {
        const held = e.kind === "variable" ? frame.get(e) : this.options.sizes?.[e.name];
        if (held === undefined) throw new Error(`${e.name} has no value`);
        return typeof held === "number" ? [held] : held;
      }
      case "segment":
        return [this[e.name]];
      case "unary":
        return of(e.a).map((a) => evaluateUnary(e.op, e.type, a));
      case "binary": {
        const [a, b] = [of(e.a), of(e.b)];
        return eachLane((at) => evaluateBinary(e.op, e.a.type, a[at]!, b[at]!));
      }
      case "mulAdd": {
        const [a, b, c] = [of(e.a), of(e.b), of(e.c)];
        return eachLane((at) => evaluateBinary("add", e.type, evaluateBinary("mul", e.type, a[at]!, b[at]!), c[at]!));
      }
      case "select": {
        const condition = of(e.condition);
        if (e.lazy) return of(condition[0] ? e.ifTrue : e.ifFalse);
        const [a, b] = [of(e.ifTrue), of(e.ifFalse)];
        return eachLane((at) => (condition[at % condition.length] ? a : b)[at]!);
      }
      case "cast":
      case "bitcast":
        return of(e.a).map((a) => (e.kind === "cast" ? evaluateCast : evaluateBitcast)(e.type, e.a.type, a));
      case "load": {
        const [buffer, index] = [this.number(e.buffer, frame), this.number(e.index, frame)];
        return eachLane((at) => this.read(e.type, buffer + (index + at) * byteWidth(e.type)));
      }
      case "offset":
        return [this.number(e.base, frame) + this.number(e.bytes, frame)];
      case "apply":
        return this.call(e.name, e.args.map(of))![0]!;
      case "pack": {
        const scalars = e.args.flatMap(of);
        return eachLane((at) => scalars[at % scalars.length]!);
      }
      case "shuffle": {
        const both = [...of(e.a), ...of(e.b)];
        return e.picks.map((pick) => both[pick]!);
      }
      case "read":
      case "reduce":
        throw new Error(`a ${e.kind} belongs to a tensor expression`);
    }
  }

  private reserve(bytes: number): boolean {
    if (bytes < 0 || bytes > (this.options.mostBytes ?? 2 ** 30)) return false;
    if (this.workspace + bytes <= this.memory.length) return true;
    const longer = new Uint8Array(this.workspace + bytes);
    longer.set(this.memory);
    this.memory = longer;
    return true;
  }

  private *run(body: readonly Statement[], frame: Frame): Work<Exit> {
    const value = (e: Expr) => this.value(e, frame);
    const number = (e: Expr) => this.number(e, frame);
    for (const s of body) {
      let exit: Exit;
      switch (s.kind) {
        case "let":
        case "assign":
          frame.set(s.variable, value(s.value));
          break;
        case "store": {
          const [buffer, index, { type }] = [number(s.buffer), number(s.index), s.value];
          for (const [at, element] of value(s.value).entries())
            this.write(type, buffer + (index + at) * byteWidth(type), element);
          break;
        }
        case "for":
          for (let step = number(s.start), end = number(s.end); step < end && !exit; step++) {
            frame.set(s.variable, [step]);
            exit = yield* descend(this.run(s.body, frame));
          }
          break;
        case "block":
          do exit = yield* descend(this.run(s.body, frame));
          while (exit?.kind === "continue" && exit.label === s.label);
          if (exit?.kind === "break" && exit.label === s.label) exit = undefined;
          break;
        case "if":
          exit = yield* descend(this.run(number(s.condition) ? s.ifTrue : s.ifFalse, frame));
          break;
        case "switch":
          exit = yield* descend(this.run(s.cases[number(s.selector)]!, frame));
          break;
        case "call": {
          const results = yield* this.invoke(s.name, s.args.map(value));
          if (!results) return { kind: "abort" };
          for (const [i, result] of s.results.entries()) frame.set(result, results[i]!);
          break;
        }
        case "parallel": {
          const args = s.args.map(value);
          for (let task = 0, count = number(s.count); task < count; task++)
            yield* this.invoke(s.name, [[task], [task % this.program.threads], ...args]);
          break;
        }
        case "return":
          return { kind: "return", results: s.values.map(value) };
        case "break":
        case "continue":
        case "abort":
          return s;
        case "copy": {
          const bytes = number(s.bytes);
          this.bytesAt("write", number(s.to), bytes).set(this.bytesAt("read", number(s.from), bytes));
          break;
        }
        case "clear":
          this.bytesAt("write", number(s.to), number(s.bytes)).fill(0);
          break;
        case "prefetch":
          break;
        case "reserve":
          frame.set(s.result, [this.reserve(number(s.bytes)) ? 1 : 0]);
          break;
        case "clock":
          frame.set(s.result, [performance.now()]);
          break;
      }
      if (exit) return exit;
    }
    return undefined;
  }
}
