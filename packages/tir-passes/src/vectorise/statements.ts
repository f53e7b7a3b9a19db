import {
  add,
  byteWidth,
  declaredBy,
  type Expr,
  forEachPart,
  forEachStatement,
  type Load,
  load,
  operandsOf,
  runWork,
  type Statement,
  StatementBuilder,
  type Variable,
  type Work,
} from "@residua/ir-core";
import type { Copier } from "../copy.js";
import { append, type Body, hasBodies, type Loop, mapBodies, type Store } from "../rewrite.js";
import { adjacentStores, interleaved } from "./interleave.js";
import { type Square, squaresIn, transposed } from "./transpose.js";
import { type Variance, varianceOf } from "./variance.js";
import { Widener } from "./widen.js";

/** Turns the body of one vector loop into statements that do all its steps at once. */
export class LoopVectoriser {
  readonly widener: Widener;
  private readonly out = new StatementBuilder();
  private readonly variance: Variance;

  constructor(
    private readonly loop: Loop,
    lanes: number,
    width: number,
    private readonly copier: Copier,
  ) {
    this.widener = new Widener(lanes, width, this.out);
    this.variance = varianceOf(loop);
  }

  /** @param shares For outer variables that the loop reduces into, the vectors that take each lane's share. */
  run(first: Expr, shares: ReadonlyMap<Variable, Variable>): Body {
    this.widener.widened.set(this.loop.variable, { kind: "ramp", first, stride: 1 });
    for (const [target, vector] of shares) this.widener.widened.set(target, { kind: "vector", vector });
    return runWork(this.body(this.loop.body));
  }

  private readonly body = (body: Body): Work<Body> => this.statements(body);

  private *statements(body: Body): Work<Body> {
    const outer = this.out.statements;
    const own: Statement[] = [];
    this.out.statements = own;
    const squares = squaresIn(body, this.widener.lanes, this.isScattered);
    for (let at = 0; at < body.length; at++) {
      const s = body[at]!;
      const stores = s.kind === "store" && this.storesToInterleave(s, body, at);
      if (stores) {
        this.storeInterleaved(stores);
        at += stores.length - 1;
      } else if (s.kind === "let" && squares.has(s.variable)) this.loadSquare(squares.get(s.variable)!, s.variable);
      else if (this.variance.divergent.has(s)) this.diverge(s);
      else if (hasBodies(s)) {
        const nested = yield* mapBodies(s, this.body);
        own.push(nested.kind === "for" && nested.mode === "vector" ? { ...nested, mode: "unrolled" } : nested);
      } else if (s.kind === "let" && this.variance.variables.has(s.variable)) this.declare(s);
      else if (s.kind === "assign") this.assign(s);
      else if (s.kind === "store") this.store(s);
      else if (s.kind === "prefetch") own.push({ ...s, address: this.widener.inLane(s.address, 0) });
      else own.push(s);
    }
    this.out.statements = outer;
    return own;
  }

  private readonly isScattered = (e: Load): boolean => {
    if (e.type === "bool" || !this.widener.fits(e)) return false;
    const stride = this.widener.strideOfSum(e.buffer, e.index, byteWidth(e.type));
    return stride === undefined || Math.abs(stride) > byteWidth(e.type);
  };

  /** The first load of a square stands for them all. */
  private loadSquare({ first, variables }: Square, at: Variable): void {
    if (at !== variables[0]) return;
    const { widener, out } = this;
    const [buffers, indices] = [widener.byLane(first.buffer), widener.byLane(first.index)];
    const rows = widener.laneNumbers.map((i) =>
      out.let("row", load(first.type, buffers[i]!, indices[i]!, widener.lanes)),
    );
    for (const [i, column] of transposed(out, rows).entries())
      widener.widened.set(variables[i]!, { kind: "vector", vector: column as Variable });
  }

  private declare({ variable, value, mutable }: Extract<Statement, { kind: "let" }>): void {
    const { widener, out } = this;
    const stride = mutable || widener.fits(value) ? undefined : widener.strideOf(value);
    if (stride !== undefined) {
      const first = out.let(variable.name, widener.inLane(value, 0));
      widener.widened.set(variable, { kind: "ramp", first, stride });
      return;
    }
    const name = (hint: string, e: Expr) => (mutable ? out.mutable(hint, e) : out.let(hint, e));
    if (widener.fits(value)) {
      const vector = name(variable.name, widener.vector(value)) as Variable;
      widener.widened.set(variable, { kind: "vector", vector });
      return;
    }
    const lanes = widener.byLane(value).map((e, at) => name(`${variable.name}_lane${at}`, e));
    widener.widened.set(variable, { kind: "lanes", lanes });
  }

  private assign(s: Extract<Statement, { kind: "assign" }>): void {
    const widened = this.widener.widened.get(s.variable);
    if (widened?.kind === "vector") this.out.assign(widened.vector, this.widener.vector(s.value));
    else if (widened?.kind === "lanes")
      for (const [at, e] of this.widener.byLane(s.value).entries()) this.out.assign(widened.lanes[at] as Variable, e);
    else if (this.variance.outside.has(s.variable)) this.runByLane(s);
    else this.out.emit(s);
  }

  private storesToInterleave({ buffer, index, value }: Store, body: Body, at: number): Store[] | undefined {
    const width = byteWidth(value.type);
    if (width < 4 || !this.widener.fits(value)) return undefined;
    return adjacentStores(body, at, (this.widener.strideOfSum(buffer, index, width) ?? 0) / width);
  }

  private storeInterleaved(stores: readonly Store[]): void {
    const { widener, out } = this;
    const [buffer, index] = [widener.inLane(stores[0]!.buffer, 0), widener.inLane(stores[0]!.index, 0)];
    const vectors = stores.map(({ value }) => out.let("strand", widener.vector(value)));
    for (const [i, vector] of interleaved(vectors).entries()) out.store(buffer, add(index, i * widener.lanes), vector);
  }

  private store(s: Store): void {
    const { widener, out } = this;
    const width = byteWidth(s.value.type);
    const stride = widener.strideOfSum(s.buffer, s.index, width);
    const vector = stride === width ? widener.stored(s.value) : undefined;
    if (vector) out.store(widener.inLane(s.buffer, 0), widener.inLane(s.index, 0), vector);
    else if (stride === 0) this.runByLane(s);
    else {
      const [buffers, indices, values] = operandsOf(s).map((e) => widener.byLane(e));
      for (const at of widener.laneNumbers) out.store(buffers![at]!, indices![at]!, values![at]!);
    }
  }

  /** A branch on the position of the lane stays a vector wherever all lanes go the same way. */
  private diverge(s: Statement): void {
    const { widener, out } = this;
    const tests = new Set<Expr>();
    if (s.kind !== "if" || !widener.findRampTests(s.condition, tests)) {
      this.runByLane(s);
      return;
    }
    const together = () => {
      const branch = (body: Body) => () => append(out.statements, runWork(this.body(body)));
      out.if(widener.inLane(s.condition, 0), branch(s.ifTrue), branch(s.ifFalse));
    };
    // The scalar copy comes first, while the variables declared inside have no vectors yet.
    const apart = out.collect(() => this.runByLane(s));
    out.if(widener.agreement(tests), together, () => append(out.statements, apart));
  }

  /** Emits a scalar copy of `s` for each lane. The vectors that it assigns are taken apart before, and packed after. */
  private runByLane(s: Statement): void {
    const { widener, out, copier } = this;
    const mentioned = new Set<Variable>();
    const unpacked = new Map<Variable, Variable[]>();
    forEachStatement([s], (inner) => {
      for (const e of operandsOf(inner))
        forEachPart(e, (part) => part.kind === "variable" && widener.widened.has(part) && mentioned.add(part));
      if (inner.kind !== "assign" || unpacked.has(inner.variable) || !widener.widened.has(inner.variable)) return;
      const target = inner.variable;
      mentioned.add(target);
      if (widener.widened.get(target)!.kind !== "vector") return;
      const scalarIn = (at: number) => out.mutable(`${target.name}_lane${at}`, widener.inLane(target, at));
      unpacked.set(target, widener.laneNumbers.map(scalarIn));
    });
    const results = s.kind === "for" ? [] : declaredBy(s).map((v) => ({ v, lanes: [] as Expr[] }));
    for (const at of widener.laneNumbers) {
      copier.values.clear();
      for (const v of mentioned) copier.values.set(v, unpacked.get(v)?.[at] ?? widener.inLane(v, at));
      runWork(copier.body([s], out.statements));
      for (const { v, lanes } of results) lanes.push(copier.expr(v));
    }
    for (const { v, lanes } of results) widener.widened.set(v, { kind: "lanes", lanes });
    for (const [target, scalars] of unpacked) out.assign(widener.vector(target) as Variable, widener.packed(scalars));
  }
}
