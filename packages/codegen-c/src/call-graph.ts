import {
  type Expr,
  forEachPart,
  forEachStatement,
  type Label,
  type LoopFunction,
  type LoopProgram,
  operandsOf,
  withCallers,
} from "@residua/ir-core";

/** What must be known of the whole program before any function is written. */
export interface CallGraph {
  /** Those that an export can reach, in the program's order. */
  readonly functions: readonly LoopFunction[];
  readonly needsContext: ReadonlySet<string>;
  readonly mayAbort: ReadonlySet<string>;
  /** Those that run on the thread pool. */
  readonly tasks: ReadonlySet<string>;
  readonly hasLoop: ReadonlySet<string>;
  readonly continued: ReadonlySet<Label>;
  isRecursive(name: string): boolean;
}

export function callGraph(program: LoopProgram): CallGraph {
  const defined = new Map(program.functions.map((fn) => [fn.name, fn]));
  const callees = new Map<string, Set<string>>();
  const reached = new Set(program.exports);
  const [usesContext, aborts, tasks, hasLoop] = [
    new Set<string>(),
    new Set<string>(),
    new Set<string>(),
    new Set<string>(),
  ];
  const continued = new Set<Label>();

  for (const name of reached) {
    const fn = defined.get(name);
    if (!fn) throw new Error(`the program calls ${name}, which it does not define`);
    const called = new Set<string>();
    const visit = (e: Expr) => {
      if (e.kind === "apply") called.add(e.name);
      else if (e.kind === "segment") usesContext.add(name);
    };
    forEachStatement(fn.body, (s) => {
      const forks = s.kind === "parallel" && program.threads > 1;
      for (const e of operandsOf(s)) forEachPart(e, visit);
      if (s.kind === "call" || s.kind === "parallel") called.add(s.name);
      if (forks) tasks.add(s.name);
      if (forks || s.kind === "reserve" || s.kind === "clock") usesContext.add(name);
      if (s.kind === "abort") aborts.add(name);
      if (s.kind === "for") hasLoop.add(name);
      if (s.kind === "continue") continued.add(s.label);
    });
    callees.set(name, called);
    for (const callee of called) reached.add(callee);
  }

  return {
    functions: program.functions.filter((fn) => reached.has(fn.name)),
    needsContext: withCallers(usesContext, callees),
    mayAbort: withCallers(aborts, callees),
    tasks,
    hasLoop,
    continued,
    isRecursive(name) {
      const below = new Set(callees.get(name));
      for (const callee of below) for (const next of callees.get(callee)!) below.add(next);
      return below.has(name);
    },
  };
}

/** Otherwise a function leaves its results through pointers, and returns false if it aborts. */
export function returnsDirectly(graph: CallGraph, name: string, results: number): boolean {
  return results === 1 && !graph.mayAbort.has(name);
}
