import {
  forEachStatement,
  type Label,
  type LoopFunction,
  type LoopProgram,
  type ValueType,
  type Variable,
  withCallers,
} from "@residua/ir-core";
import type { DeclaredFunction, Signature, WasmType } from "./binary/module.js";
import { lastUses } from "./function/lifetimes.js";
import { wasmTypeOf } from "./function/shapes.js";
import { workspaceOffset } from "./layout.js";
import { ThreadPool } from "./thread-pool.js";

/** The most parameters, or results, that engines accept. Further ones travel in globals. */
export const ENGINE_ARITY = 1000;

/** A function with fewer statements gives each variable a local of its own, and saves a pass. */
const LONG_FUNCTION = 400;

const IMPORTS = {
  reserve: { params: [{ type: "float64", lanes: 1 }], results: [{ type: "bool", lanes: 1 }] },
  clock: { params: [], results: [{ type: "float64", lanes: 1 }] },
} as const;

/** Numbers things in the order in which they are first asked for. */
class Numbering<A> {
  private readonly numbers = new Map<string, number>();
  readonly items: A[] = [];

  numberOf(key: string, make: () => A): number {
    if (!this.numbers.has(key)) this.numbers.set(key, this.items.push(make()) - 1);
    return this.numbers.get(key)!;
  }
}

/** What the functions of one module share: facts about the whole program, and the numbers of what they refer to. */
export class Linker {
  private readonly defined = new Map<string, LoopFunction>();
  private readonly continued = new Set<Label>();
  private readonly long = new Set<LoopFunction>();
  private readonly lifetimes = new Map<LoopFunction, Map<Variable, number>>();
  readonly signatures: Numbering<Signature> = new Numbering();
  readonly imports: Numbering<DeclaredFunction> = new Numbering();
  readonly globals: Numbering<WasmType> = new Numbering();
  /** Only what is called is written. */
  readonly called: Numbering<string> = new Numbering();
  readonly mayAbort: ReadonlySet<string>;
  readonly workspaceOffset: number;
  readonly pool: ThreadPool;

  constructor(
    program: LoopProgram,
    threads: number,
    readonly relaxedSimd: boolean,
  ) {
    this.workspaceOffset = workspaceOffset(program.constantBytes);
    this.pool = new ThreadPool(threads);
    const callees = new Map<string, string[]>();
    const aborting = program.functions.filter((fn) => {
      const found = this.define(fn);
      callees.set(fn.name, found.callees);
      return found.aborts;
    });
    this.mayAbort = withCallers(
      aborting.map((fn) => fn.name),
      callees,
    );
    for (const fn of this.pool.functions()) this.define(fn);
  }

  define(fn: LoopFunction): { callees: string[]; aborts: boolean } {
    const found = { callees: [] as string[], aborts: false };
    let statements = 0;
    forEachStatement(fn.body, (s) => {
      statements++;
      if (s.kind === "continue") this.continued.add(s.label);
      else if (s.kind === "call") found.callees.push(s.name);
      else if (s.kind === "abort") found.aborts = true;
      else if (s.kind === "parallel") this.pool.register(s);
      else if (s.kind === "reserve" || s.kind === "clock") this.importIndex(s.kind);
    });
    if (statements > LONG_FUNCTION || fn.inline === "always") this.long.add(fn);
    this.defined.set(fn.name, fn);
    return found;
  }

  lookUp(name: string): LoopFunction {
    const fn = this.defined.get(name);
    if (!fn) throw new Error(`the program calls ${name}, which it does not define`);
    return fn;
  }

  repeats(label: Label): boolean {
    return this.continued.has(label);
  }

  lastUses(fn: LoopFunction): ReadonlyMap<Variable, number> | undefined {
    if (this.long.has(fn) && !this.lifetimes.has(fn)) this.lifetimes.set(fn, lastUses(fn.body));
    return this.lifetimes.get(fn);
  }

  signature(params: readonly ValueType[], results: readonly ValueType[]): number {
    const types = (values: readonly ValueType[]) => values.slice(0, ENGINE_ARITY).map(wasmTypeOf);
    const signature = { params: types(params), results: types(results) };
    return this.signatures.numberOf(`${signature.params}>${signature.results}`, () => signature);
  }

  importIndex(name: keyof typeof IMPORTS): number {
    const { params, results } = IMPORTS[name];
    return this.imports.numberOf(name, () => ({ name: `env:${name}`, signature: this.signature(params, results) }));
  }

  functionIndex(name: string): number {
    return this.imports.items.length + this.called.numberOf(name, () => name);
  }

  global(position: number, value: ValueType): number {
    return this.globals.numberOf(wasmTypeOf(value) + position, () => wasmTypeOf(value));
  }
}
