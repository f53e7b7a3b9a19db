import {
  bodiesOf,
  byteWidth,
  declaredBy,
  descend,
  type Expr,
  forEachPart,
  forEachStatement,
  type Label,
  operandsOf,
  runWork,
  type Statement,
  somePart,
  type Variable,
  type Work,
} from "@residua/ir-core";
import type { Body, Loop } from "../rewrite.js";

/** What differs between the lanes of a vector loop. */
export interface Variance {
  readonly variables: ReadonlySet<Variable>;
  /** Statements that each lane must run for itself: their control differs by lane, or they have effects. */
  readonly divergent: ReadonlySet<Statement>;
  /** The variables that the loop assigns but does not declare. */
  readonly outside: ReadonlySet<Variable>;
}

const ONCE_FOR_ALL_LANES = new Set<Statement["kind"]>([
  "let",
  "assign",
  "store",
  "prefetch",
  "break",
  "continue",
  "abort",
]);

/** A fixed point: an assignment late in an inner loop can make an earlier use differ by lane. */
export function varianceOf(loop: Loop): Variance {
  const variables = new Set<Variable>([loop.variable]);
  const divergent = new Set<Statement>();
  const labels = new Set<Label>();
  const inside = new Set<Variable>();
  const outside = new Set<Variable>();
  const isVarying = (part: Expr) => part.kind === "variable" && variables.has(part);
  const varies = (e: Expr) => somePart(e, isVarying);
  let changed = true;

  function* scan(body: Body, diverged: boolean): Work<void> {
    for (const s of body) {
      if (s.kind === "let") {
        inside.add(s.variable);
        if (!variables.has(s.variable) && varies(s.value)) variables.add(s.variable);
      } else if (s.kind === "assign") {
        if (!inside.has(s.variable)) outside.add(s.variable);
        if (outside.has(s.variable) || variables.has(s.variable) || !(diverged || varies(s.value))) continue;
        variables.add(s.variable);
        changed = true;
      } else if (s.kind === "break" || s.kind === "continue") {
        if (!diverged || labels.has(s.label)) continue;
        labels.add(s.label);
        changed = true;
      } else if (!ONCE_FOR_ALL_LANES.has(s.kind)) {
        const nested = bodiesOf(s);
        const apart = s.kind === "block" ? labels.has(s.label) : nested.length === 0 || operandsOf(s).some(varies);
        if (apart) divergent.add(s);
        if (apart) for (const v of declaredBy(s)) variables.add(v);
        for (const list of nested) yield* descend(scan(list, diverged || apart));
      }
    }
  }

  while (changed) {
    changed = false;
    runWork(scan(loop.body, false));
  }
  return { variables, divergent, outside };
}

/** The bytes of the elements that most of the work in `body` is on: 4 or 8. */
export function commonestWidth(body: Body): number {
  let balance = 0;
  const weigh = (e: Expr) => {
    if (e.type === "index" || e.type === "address" || e.kind === "literal") return;
    const width = byteWidth(e.type);
    balance += width === 8 ? 1 : width === 4 ? -1 : 0;
  };
  forEachStatement(body, (s) => {
    if (s.kind === "let" || s.kind === "assign" || s.kind === "store") forEachPart(s.value, weigh);
  });
  return balance > 0 ? 8 : 4;
}
