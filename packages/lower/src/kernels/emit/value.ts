import {
  arithmeticType,
  binary,
  cast,
  choice,
  type Expr,
  ExprMap,
  int,
  isFloat,
  isHalf,
  type Load,
  literal,
  mapChildren,
  mulAdd,
  type Reduce,
  type Reducer,
  reductionOf,
  type ScalarType,
  type Select,
  type StatementBuilder,
} from "@residua/ir-core";

/** One evaluation of an expression: what its variables stand for, and where its loads go. */
export interface Point {
  readonly values: Map<Expr, Expr>;
  /** Gives the real load for one of the nest's, whose index is already evaluated. */
  readonly locate?: (load: Load, index: Expr) => Expr;
}

export const emptyReduction = (reducer: Reducer, type: ScalarType): Expr =>
  literal(type, reductionOf(reducer, type).empty);

export const combine = (reducer: Reducer, total: Expr, term: Expr): Expr =>
  binary(reductionOf(reducer, total.type).op, total, term);

/**
 * Writes expressions out as statements, in one scope. Loads, and parts that are used twice, get a variable, and the
 * points of a tile share the equal ones: that is how one weight serves all rows.
 */
export class ValueEmitter {
  private readonly named = new ExprMap<Expr>();

  constructor(
    private readonly code: StatementBuilder,
    /** How often each part of the expressions is used. */
    private readonly uses: ReadonlyMap<Expr, number>,
    private readonly namesLoads = true,
    private readonly outer?: ValueEmitter,
  ) {}

  /** An emitter for a branch, which sees what this one has named. */
  inner(): ValueEmitter {
    return new ValueEmitter(this.code, this.uses, this.namesLoads, this);
  }

  private name(value: Expr): Expr {
    if (value.kind === "variable" || value.kind === "literal") return value;
    const known = this.named.get(value) ?? this.outer?.named.get(value) ?? this.code.let("v", value);
    this.named.set(value, known);
    return known;
  }

  private nested(e: Expr, point: Point, bound: Iterable<[Expr, Expr]> = []): Expr {
    const inner = { ...point, values: new Map([...point.values, ...bound]) };
    return new ValueEmitter(this.code, this.uses, false).emit(e, inner);
  }

  private guard(e: Select, point: Point): Expr {
    const { code } = this;
    const condition = this.emit(e.condition, point);
    const arms = [e.ifTrue, e.ifFalse].map((arm) => {
      let value = arm;
      const statements = code.collect(() => {
        value = this.nested(arm, point);
      });
      return { statements, value };
    });
    if (arms.every((arm) => arm.statements.length === 0))
      return choice(condition, arms[0]!.value, arms[1]!.value, true);
    const chosen = code.mutable("chosen", literal(e.type, 0));
    const [ifTrue, ifFalse] = arms.map(({ statements, value }) => [
      ...statements,
      { kind: "assign" as const, variable: chosen, value },
    ]);
    code.emit({ kind: "if", condition, ifTrue: ifTrue!, ifFalse: ifFalse! });
    return chosen;
  }

  private reduce({ reducer, axes, body, type }: Reduce, point: Point): Expr {
    const total = this.code.mutable("total", emptyReduction(reducer, arithmeticType(type)));
    const loop = (depth: number, bound: [Expr, Expr][]) => {
      const axis = axes[depth];
      if (!axis) this.code.assign(total, combine(reducer, total, cast(total.type, this.nested(body, point, bound))));
      else {
        const extent = this.nested(axis.extent, point, bound);
        this.code.range("r", int(0), extent, (step) => loop(depth + 1, [...bound, [axis.variable, step]]));
      }
    };
    loop(0, []);
    return cast(type, total);
  }

  emit(e: Expr, point: Point): Expr {
    if (e.kind === "literal") return e;
    let value = point.values.get(e);
    if (value || e.kind === "variable") return value ?? e;
    if (e.kind === "load") {
      value = point.locate!(e, this.emit(e.index, point));
      if (this.namesLoads) value = this.name(value);
    } else if (e.kind === "select" && e.lazy) value = this.guard(e, point);
    else if (e.kind === "reduce") value = this.reduce(e, point);
    else value = mapChildren(e, (child) => this.emit(child, point));
    if ((this.uses.get(e) ?? 0) > 1) {
      value = this.name(value);
      point.values.set(e, value);
    }
    return value;
  }

  /** `total` with one more term of a reduction. */
  accumulate(reducer: Reducer, total: Expr, term: Expr, point: Point): Expr {
    const fuses =
      reducer === "sum" && term.kind === "binary" && term.op === "mul" && isFloat(term.type) && !isHalf(term.type);
    if (fuses) return mulAdd(this.emit(term.a, point), this.emit(term.b, point), total);
    return combine(reducer, total, cast(total.type, this.emit(term, point)));
  }
}
