// Splits a function into a forward half, which also returns a tape, and a backward half, which consumes it. The tape
// has one constructor for each path through the function, and keeps only what that path's backward code reads; a
// call's own tape is one more field. A function that calls itself in tail position stays a loop: each turn pushes one
// record on a stack, and a backward loop pops them. Parameters that the recursion never changes, such as weights,
// stay off the tape, and their adjoints are passed along to be added to in place.
import {
  type Atom,
  type Block,
  type Clause,
  type Func,
  functionType,
  type Global,
  globalAtom,
  type Local,
  local,
  runWork,
  tupleType,
  withBlocks,
} from "@residua/ir-core";
import { bindingsOf, calleeOf } from "../program/bindings.js";
import type { OpenType } from "../program/draft.js";
import { constructorPattern, Emitter, func, typesOf } from "../program/emitter.js";
import { Rewriter } from "../program/rewriter.js";
import { Sweep } from "./backward.js";
import type { Context, Halves, ParamLeaf, TapeRecord, Tapes } from "./context.js";
import { record } from "./forward.js";
import { type Path, pathsOf, type Route, routeOf } from "./paths.js";

/** The stack of a loop's finished turns, and the function that unwinds it. */
interface Loop {
  readonly stack: OpenType;
  readonly empty: string;
  readonly earlier: Local;
  readonly unwind: Global;
}

function fixedParams(name: string, fn: Func): number[] {
  const calls = bindingsOf(fn).flatMap(({ term }) => (term.kind === "call" && calleeOf(term) === name ? [term] : []));
  if (calls.length === 0) return [];
  return fn.params.flatMap((param, i) => (calls.every(({ args }) => args[i] === param) ? [i] : []));
}

export class SplitFunction {
  readonly halves: Halves;
  private readonly fn: Func;
  private readonly route: Route;
  private readonly exits: OpenType;
  private readonly loop: Loop | undefined;
  private readonly fixed: readonly Local[];
  private readonly seeds: readonly Local[];
  /** The adjoints that come in: one for each of the halves' leaves. */
  private readonly incoming: readonly Local[];
  private readonly tapes: Tapes = new Map();
  private readonly records = new Map<Path, TapeRecord>();

  constructor(
    private readonly context: Context,
    private readonly name: string,
  ) {
    const { draft, activity, values } = context;
    const fn = draft.functions.get(name)!;
    this.fn = fn;
    this.route = routeOf(name, fn.body, (binding) => activity.includes(binding));
    const loops = pathsOf(this.route).some(({ kind }) => kind === "repeat");
    const fixed = fixedParams(name, fn);
    const leaves = fn.params.flatMap((value, param) => {
      const threaded = fixed.includes(param) || (!loops && activity.isHandedOn(value));
      return activity.of(value).flatMap((active, leaf): ParamLeaf[] => (active ? [{ param, leaf, threaded }] : []));
    });
    this.fixed = fixed.map((param) => fn.params[param]!);
    this.seeds = values.leafTypes(fn.resultType).map((type) => local("d_result", type));
    this.incoming = leaves.map(({ param, leaf }) => {
      const { name: hint, type } = fn.params[param]!;
      return local(`d_${hint}`, values.leafTypes(type)[leaf]!);
    });
    this.exits = draft.openType(`${name}_tape`);
    this.loop = loops ? this.openLoop() : undefined;
    const tape = this.exits.type;
    const threaded = this.incoming.filter((_, i) => leaves[i]!.threaded);
    const forward = functionType(typesOf(this.forwardParams()), tupleType([fn.resultType, tape]));
    this.halves = {
      forward: globalAtom(draft.freshName(`${name}_forward`), forward),
      backward: this.declare("backward", [local("tape", tape), ...this.fixed, ...this.seeds, ...threaded]),
      tape,
      start: this.loop && { ctor: this.loop.empty, type: this.loop.stack.type },
      fixed,
      leaves,
    };
  }

  /** Defines the functions that `halves` names. The backward ones come first, as they decide what is recorded. */
  write(): void {
    const { halves, loop } = this;
    const paths = pathsOf(this.route);
    const clausesFor = (kind: Path["kind"]) =>
      paths.filter((path) => path.kind === kind).map((path) => this.undo(path));
    const threaded = this.incoming.filter((_, i) => halves.leaves[i]!.threaded);
    this.defineMatch(halves.backward, this.exits, [...this.seeds, ...threaded], clausesFor("exit"));
    if (loop) {
      const done = new Emitter().clause(loop.empty, [], (out) => out.tuple(this.incoming));
      this.defineMatch(loop.unwind, loop.stack, this.incoming, [...clausesFor("repeat"), done]);
    }
    this.define(halves.forward, this.forwardParams(), this.forward(this.route));
  }

  private openLoop(): Loop {
    const stack = this.context.draft.openType(`${this.name}_turns`);
    const earlier = local("earlier", stack.type);
    const unwind = this.declare("unwind", [earlier, ...this.fixed, ...this.incoming]);
    return { stack, empty: stack.add(`${this.name}_start`, []), earlier, unwind };
  }

  private forwardParams(): readonly Local[] {
    return this.loop ? [...this.fn.params, this.loop.earlier] : this.fn.params;
  }

  private declare(job: string, params: readonly Local[]): Global {
    const type = functionType(typesOf(params), tupleType(typesOf(this.incoming)));
    return globalAtom(this.context.draft.freshName(`${this.name}_${job}`), type);
  }

  private define({ name, type }: Global, params: readonly Local[], body: Block): void {
    const resultType = type.kind === "function" ? type.result : type;
    this.context.draft.functions.set(name, new Rewriter().copy({ ...func(params, body, this.fn.span), resultType }));
  }

  private defineMatch(global: Global, subject: OpenType, adjoints: readonly Local[], clauses: readonly Clause[]): void {
    const tape = local("tape", subject.type);
    const body = new Emitter(this.fn.span).block((out) => out.match(tape, clauses, tupleType(typesOf(this.incoming))));
    this.define(global, [tape, ...this.fixed, ...adjoints], body);
  }

  /** The clause that runs one path backward, and then the turns before it. */
  private undo(path: Path): Clause {
    const { fn, loop, halves } = this;
    const sweep = new Sweep(this.context, this.tapes);
    for (const [i, { param, leaf, threaded }] of halves.leaves.entries())
      if (path.kind === "repeat") sweep.add(path.args[param]!, leaf, this.incoming[i]);
      else if (threaded) sweep.add(fn.params[param]!, leaf, this.incoming[i]);
    if (path.kind === "exit") sweep.addAll(path.result, this.seeds);
    runWork(sweep.run(path.steps));
    const adjoints = halves.leaves.map(({ param, leaf }) => sweep.release(fn.params[param]!, leaf));
    const changing = fn.params.filter((param) => !this.fixed.includes(param));
    const saved = [...sweep.saved(path.steps, changing), ...(loop ? [loop.earlier] : [])];
    const [holder, hint] = path.kind === "exit" ? [this.exits, "exit"] : [loop!.stack, "turn"];
    const ctor = holder.add(`${this.name}_${hint}`, typesOf(saved));
    this.records.set(path, { ctor, saved });
    const { out } = sweep;
    const result = loop ? out.call(loop.unwind, [loop.earlier, ...this.fixed, ...adjoints]) : out.tuple(adjoints);
    return { pattern: constructorPattern(ctor, saved), body: out.finish(result) };
  }

  private forward({ bindings, end }: Route): Block {
    const out = new Emitter(this.fn.span);
    runWork(record(this.context, this.tapes, bindings, out));
    return out.finish(this.ending(end, out));
  }

  private ending(end: Route["end"], out: Emitter): Atom {
    if (end.kind === "fork") {
      out.span = end.branch.span;
      const blocks = end.arms.map((arm) => this.forward(arm));
      return out.emit(withBlocks(end.branch.term, blocks), tupleType([this.fn.resultType, this.exits.type]));
    }
    const { ctor, saved } = this.records.get(end)!;
    if (end.kind === "exit") return out.tuple([end.result, out.construct(ctor, saved, this.exits.type)]);
    return out.call(this.halves.forward, [...end.args, out.construct(ctor, saved, this.loop!.stack.type)]);
  }
}
