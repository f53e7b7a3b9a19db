import {
  binary,
  declaredBy,
  type Expr,
  forEachPart,
  forEachStatement,
  isFloat,
  type Label,
  lane,
  literal,
  mentions,
  operandsOf,
  type Statement,
  type StatementBuilder,
  shuffle,
  splat,
  type Variable,
} from "@residua/ir-core";

export type ReductionOp = "add" | "mul" | "min" | "max";

/** The operation by which `target = value` folds something into `target`, if that is all it does. */
function reductionOp(target: Variable, value: Expr): ReductionOp | undefined {
  const isFree = (e: Expr) => !mentions(e, target);
  if (value.kind === "mulAdd") return value.c === target && isFree(value.a) && isFree(value.b) ? "add" : undefined;
  if (value.kind !== "binary") return undefined;
  const { op, a, b } = value;
  if (op !== "add" && op !== "mul" && op !== "min" && op !== "max") return undefined;
  return (a === target && isFree(b)) || (b === target && isFree(a)) ? op : undefined;
}

/** How a statement deals with the world around it. */
export interface OuterUses {
  /** Outer variables that it only folds values into, by one operation each. */
  readonly reductions: ReadonlyMap<Variable, ReductionOp>;
  /** Whether it assigns any other outer variable. */
  readonly assignsOthers: boolean;
  /** Whether control can leave it by a jump. */
  readonly escapes: boolean;
}

export function outerUses(root: Statement): OuterUses {
  const inside = new Set<Variable | Label>();
  const reductions = new Map<Variable, ReductionOp>();
  const assigned = new Set<Variable>();
  let escapes = false;
  forEachStatement([root], (s) => {
    for (const v of declaredBy(s)) inside.add(v);
    if (s.kind === "block") inside.add(s.label);
    if (s.kind === "return" || ((s.kind === "break" || s.kind === "continue") && !inside.has(s.label))) escapes = true;
    if (s.kind !== "assign" || inside.has(s.variable)) return;
    const op = reductionOp(s.variable, s.value);
    if (op && !assigned.has(s.variable)) reductions.set(s.variable, op);
    else if (reductions.get(s.variable) !== op) reductions.delete(s.variable);
    assigned.add(s.variable);
  });
  if (reductions.size > 0)
    forEachStatement([root], (s) => {
      const own = s.kind === "assign" ? s.variable : undefined;
      for (const e of operandsOf(s))
        forEachPart(e, (part) => part.kind === "variable" && part !== own && reductions.delete(part));
    });
  return { reductions, assignsOthers: assigned.size > reductions.size, escapes };
}

/** What each lane's share of a reduction into `target` starts from. */
export function startOfShares(target: Variable, op: ReductionOp, lanes: number): Expr {
  if (op === "min" || op === "max") return splat(target, lanes);
  return splat(literal(target.type, op === "mul" ? 1 : isFloat(target.type) ? -0 : 0), lanes);
}

/** A vector whose lanes each hold a share of a reduction into `target`. */
export interface Shares {
  readonly target: Variable;
  readonly op: ReductionOp;
  readonly vector: Variable;
}

/** One vector whose lane `i` holds a share of `group[i % group.length]`. Each step halves two vectors into one. */
function interleaved(out: StatementBuilder, group: readonly Shares[]): Expr {
  const { op, vector } = group[0]!;
  if (group.length === 1) return vector;
  const { lanes } = vector;
  const run = group.length / 2;
  const [a, b] = [interleaved(out, group.slice(0, run)), interleaved(out, group.slice(run))];
  const source = (at: number) => (at & run ? lanes : 0) + Math.floor(at / (2 * run)) * run + (at % run);
  const halfFrom = (start: number) =>
    shuffle(
      a,
      b,
      Array.from({ length: lanes }, (_, at) => start + source(at)),
    );
  return out.let("interleaved", binary(op, halfFrom(0), halfFrom(lanes / 2)));
}

/** Folds the lanes of each vector into its target. Vectors of one kind go together, which saves most of the shuffles. */
export function emitCombinations(out: StatementBuilder, all: readonly Shares[]): void {
  for (let rest = all; rest.length > 0; ) {
    const { op, vector } = rest[0]!;
    const { lanes } = vector;
    const alike = rest.filter((own) => own.op === op && own.vector.type === vector.type && own.vector.lanes === lanes);
    const group = alike.slice(0, Math.min(lanes, 2 ** Math.floor(Math.log2(alike.length))));
    rest = rest.filter((own) => !group.includes(own));
    let folded = interleaved(out, group);
    for (let half = lanes / 2; half >= group.length; half /= 2) {
      const picks = Array.from({ length: lanes }, (_, at) => at ^ half);
      folded = out.let(`${group[0]!.target.name}_by${half}`, binary(op, folded, shuffle(folded, folded, picks)));
    }
    for (const [at, { target }] of group.entries()) out.assign(target, binary(op, target, lane(folded, at)));
  }
}
