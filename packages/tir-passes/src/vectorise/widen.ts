import {
  add,
  and,
  binary,
  byteWidth,
  cast,
  children,
  choice,
  constantOf,
  type Expr,
  eq,
  exprEquals,
  int,
  isComparison,
  isFloat,
  isHalf,
  isInteger,
  type Load,
  lane,
  literal,
  load,
  mapChildren,
  max,
  min,
  offset,
  pack,
  type ScalarType,
  type Select,
  type StatementBuilder,
  somePart,
  splat,
  sub,
  TRUE,
  unary,
  type Variable,
  withChildren,
} from "@residua/ir-core";
import { foldTop } from "../copy.js";
import { canSpeculate } from "../effects.js";
import { isNarrow } from "./promote.js";
import { stridedVector } from "./strides.js";

/** What stands for a variable that differs by lane. A ramp is `first + stride * lane`, in bytes for an address. */
export type Widened =
  | { readonly kind: "vector"; readonly vector: Variable }
  | { readonly kind: "ramp"; readonly first: Expr; readonly stride: number }
  | { readonly kind: "lanes"; readonly lanes: readonly Expr[] };

/** Ramps with longer strides are compared lane by lane, since their spread might not fit an int32. */
const LONGEST_MASK_STRIDE = 1 << 20;

/**
 * Widens the scalar expressions of one vector loop. Vectors hold elements of one width, and masks belong to that
 * width too. `vector` and `byLane` call each other: the first packs the scalars of an operation that has no vector
 * form, and the second takes apart a vector that such an operation needs.
 */
export class Widener {
  readonly widened = new Map<Variable, Widened>();
  readonly laneNumbers: readonly number[];
  private readonly integer: ScalarType;
  /** Inside an arm of a lazy select, where nothing may be named ahead of the test. */
  private guarded = false;
  /** Inside code that runs only when comparisons of ramps agree in all lanes. */
  private agreed: ReadonlySet<Expr> | undefined;

  constructor(
    readonly lanes: number,
    private readonly width: number,
    private readonly out: StatementBuilder,
  ) {
    this.laneNumbers = Array.from({ length: lanes }, (_, at) => at);
    this.integer = width === 4 ? "int32" : "int64";
  }

  private readonly isWidened = (part: Expr): boolean => part.kind === "variable" && this.widened.has(part);
  readonly varies = (e: Expr): boolean => somePart(e, this.isWidened);

  /** Whether a vector, or a mask, can stand for `e`. */
  fits(e: Expr): boolean {
    if (e.lanes > 1 || e.type === "index" || e.type === "address") return false;
    return e.type === "bool" || (isHalf(e.type) ? 4 : byteWidth(e.type)) === this.width;
  }

  /** The step of an index or address from each lane to the next, if it is a constant. */
  strideOf(e: Expr): number | undefined {
    if (e.kind === "variable") {
      const widened = this.widened.get(e);
      return !widened ? 0 : widened.kind === "ramp" ? widened.stride : undefined;
    }
    if (e.type === "index" || e.type === "address") {
      if (e.kind === "offset") return this.strideOfSum(e.base, e.bytes, 1);
      if (e.kind === "binary" && e.op === "add") return this.strideOfSum(e.a, e.b, 1);
      if (e.kind === "binary" && e.op === "sub") return this.strideOfSum(e.a, e.b, -1);
      if (e.kind === "binary" && e.op === "mul") {
        const factor = constantOf(e.b) ?? constantOf(e.a);
        if (factor !== undefined) return this.strideOfSum(int(0), e.b.kind === "literal" ? e.a : e.b, factor);
      }
    }
    return this.varies(e) ? undefined : 0;
  }

  /** The stride of `a + b * factor`. */
  strideOfSum(a: Expr, b: Expr, factor: number): number | undefined {
    const first = this.strideOf(a);
    const second = this.strideOf(b);
    return first === undefined || second === undefined ? undefined : first + second * factor;
  }

  /** The scalar that `e` is in one lane. */
  inLane(e: Expr, at: number): Expr {
    if (e.kind !== "variable") {
      const copy = mapChildren(e, (child) => this.inLane(child, at));
      return copy === e ? e : foldTop(copy);
    }
    const widened = this.widened.get(e);
    if (!widened) return e;
    if (widened.kind === "lanes") return widened.lanes[at]!;
    if (widened.kind === "vector") return this.laneOf(widened.vector, at);
    return (e.type === "address" ? offset : add)(widened.first, int(widened.stride * at));
  }

  private laneOf(vector: Expr, at: number): Expr {
    return vector.type === "bool" ? cast("bool", lane(this.numbersOf(vector, this.integer), at)) : lane(vector, at);
  }

  private constant(type: ScalarType, value: number): Expr {
    return splat(literal(type, value), this.lanes);
  }

  private numbersOf(mask: Expr, type: ScalarType): Expr {
    return choice(mask, this.constant(type, 1), this.constant(type, 0), false);
  }

  private isNonZero(vector: Expr): Expr {
    return binary("ne", vector, this.constant(vector.type, 0));
  }

  /** A vector from one scalar for each lane, or from one for all. */
  packed(scalars: readonly Expr[]): Expr {
    const all = scalars.every((e) => e === scalars[0]) ? scalars.slice(0, 1) : scalars;
    if (all[0]!.type !== "bool") return pack(all, this.lanes);
    return this.isNonZero(this.packed(all.map((e) => cast(this.integer, e))));
  }

  /** `e` in each lane. */
  byLane(e: Expr): readonly Expr[] {
    if (!this.varies(e)) return this.laneNumbers.map(() => e);
    const isCheap = e.kind === "variable" || this.strideOf(e) !== undefined;
    if (isCheap || this.guarded || (e.kind === "select" && e.lazy && !this.fits(e)))
      return this.laneNumbers.map((at) => this.inLane(e, at));
    const wide = e.kind === "load" || !this.fits(e) ? undefined : this.natively(e);
    return wide ? this.takeApart(wide) : this.operateByLane(e);
  }

  private takeApart(wide: Expr): readonly Expr[] {
    if (wide.lanes === 1) return this.laneNumbers.map(() => wide);
    const named = this.out.let("lanes", wide.type === "bool" ? this.numbersOf(wide, this.integer) : wide);
    return this.laneNumbers.map((at) => cast(wide.type, lane(named, at)));
  }

  /** The top operation of `e`, done once for each lane. */
  operateByLane(e: Expr): readonly Expr[] {
    if (e.kind === "variable" || (e.kind === "select" && e.lazy))
      return this.laneNumbers.map((at) => this.inLane(e, at));
    const operands = children(e).map((child) => this.byLane(child));
    const operandsIn = (at: number) => operands.map((operand) => operand[at]!);
    return this.laneNumbers.map((at) => foldTop(withChildren(e, operandsIn(at))));
  }

  /** `e`, which fits, as a vector. */
  vector(e: Expr): Expr {
    return this.broadcast(this.widen(e));
  }

  broadcast(e: Expr): Expr {
    return e.lanes === 1 ? this.packed([e]) : e;
  }

  /** As `vector`, but what is the same in all lanes stays scalar. */
  private widen(e: Expr): Expr {
    return this.natively(e) ?? (this.varies(e) ? this.packed(this.operateByLane(e)) : e);
  }

  /** As `widen`, unless the top operation has no vector form. Then nothing is emitted. */
  natively(e: Expr): Expr | undefined {
    switch (e.kind) {
      case "literal":
        return e;
      case "variable": {
        const widened = this.widened.get(e);
        return !widened ? e : widened.kind === "vector" ? widened.vector : undefined;
      }
      case "load":
        return this.load(e);
      case "select":
        return this.select(e);
      case "cast":
      case "bitcast":
        return this.cast(e, e.a);
      case "unary":
      case "mulAdd":
        return this.elementwise(e);
      case "binary":
        if (e.a.type === "index") return isComparison(e.op) ? this.compareRamps(e) : undefined;
        return this.hasVectorForm(e) ? this.elementwise(e) : undefined;
      default:
        return undefined;
    }
  }

  private hasVectorForm({ op, a, b }: Extract<Expr, { kind: "binary" }>): boolean {
    if (!this.fits(a)) return false;
    if (a.type === "bool") return op === "and" || op === "or" || op === "xor";
    if (isFloat(a.type)) return true;
    if (op === "shl" || op === "shr") return !this.varies(b);
    return op !== "div" && op !== "mod" && op !== "floorDiv" && op !== "floorMod" && op !== "pow";
  }

  private elementwise(e: Expr): Expr {
    const operands = children(e).map((child) => this.widen(child));
    const isUniform = operands.every((operand) => operand.lanes === 1);
    return withChildren(e, isUniform ? operands : operands.map((operand) => this.broadcast(operand)));
  }

  /** Elements narrower than a lane arrive as int32. */
  private load(e: Load): Expr | undefined {
    const { type, buffer, index } = e;
    const [start, first] = [this.inLane(buffer, 0), this.inLane(index, 0)];
    const bytes = this.strideOfSum(buffer, index, byteWidth(type));
    if (bytes === 0) return load(type, start, first);
    const isExtended = byteWidth(type) < 4 && !isHalf(type);
    if (isExtended && this.width !== 4) return undefined;
    const from = (shift: number) => {
      const elements = load(type === "bool" ? "uint8" : type, start, add(first, shift), this.lanes);
      return isExtended ? cast("int32", elements) : elements;
    };
    if (bytes === undefined) return isExtended ? undefined : this.clampedLoad(e, from(0));
    const vector = stridedVector(from, bytes / byteWidth(type), this.lanes);
    return vector && type === "bool" ? this.isNonZero(vector) : vector;
  }

  /** The most that the index `e` changes from a lane to the next. */
  private steepness(e: Expr): number {
    const stride = this.strideOf(e);
    if (stride === undefined && e.kind === "select" && !this.varies(e.condition))
      return Math.max(this.steepness(e.ifTrue), this.steepness(e.ifFalse));
    if (stride !== undefined || e.kind !== "binary") return Math.abs(stride ?? Infinity);
    const [a, b] = [this.steepness(e.a), this.steepness(e.b)];
    return e.op === "min" || e.op === "max" ? Math.max(a, b) : e.op === "add" || e.op === "sub" ? a + b : Infinity;
  }

  /** A clamped or reflected subscript moves by one at most, so its ends tell whether all its elements are adjacent. */
  private clampedLoad(e: Load, adjacent: Expr): Expr | undefined {
    if (this.varies(e.buffer) || this.steepness(e.index) > 1) return undefined;
    const span = sub(this.inLane(e.index, this.lanes - 1), this.inLane(e.index, 0));
    const apart = this.packed(this.laneNumbers.map((at) => this.inLane(e, at)));
    return this.choose(eq(span, this.lanes - 1), adjacent, apart, true);
  }

  /** `e` as adjacent elements in memory, if it has such a form. */
  stored(e: Expr): Expr | undefined {
    if (e.type === "bool") return this.width === 4 ? cast("uint8", this.numbersOf(this.vector(e), "int32")) : undefined;
    if (e.kind === "cast" && isNarrow(e) && this.fits(e.a)) return cast(e.type, this.vector(e.a));
    return this.fits(e) ? this.vector(e) : undefined;
  }

  private steps(type: ScalarType, stride: number): Expr {
    return pack(this.laneNumbers.map((at) => literal(type, stride * at)));
  }

  private cast(e: Expr, a: Expr): Expr | undefined {
    if (a.type === "index" && e.type === this.integer && e.kind === "cast") {
      const stride = this.strideOf(a);
      if (!stride || Math.abs(stride) > LONGEST_MASK_STRIDE) return undefined;
      return binary("add", splat(cast(e.type, this.inLane(a, 0)), this.lanes), this.steps(e.type, stride));
    }
    if (a.kind === "load" && isNarrow(a) && e.type === "int32") {
      const extended = this.load(a);
      return extended && cast("int32", extended);
    }
    if (!this.fits(a)) return undefined;
    // An integer is rounded to 16 bits by way of a float64.
    if (isHalf(e.type) && isInteger(a.type)) return undefined;
    const usesMask = a.type === "bool" || e.type === "bool";
    if (e.kind === "cast" && !usesMask && this.width === 8 && isFloat(a.type) !== isFloat(e.type)) return undefined;
    const wide = this.widen(a);
    if (wide.lanes === 1 || !usesMask) return withChildren(e, [wide]);
    return a.type === "bool" ? this.numbersOf(wide, e.type) : this.isNonZero(wide);
  }

  private compareRamps(e: Extract<Expr, { kind: "binary" }>): Expr | undefined {
    const stride = this.strideOfSum(e.a, e.b, -1);
    if (stride === undefined || Math.abs(stride) > LONGEST_MASK_STRIDE) return undefined;
    if (stride === 0 || this.agreed?.has(e)) return this.inLane(e, 0);
    // The gap is clamped to just past the spread of the lanes, so that it fits one.
    const reach = Math.abs(stride) * this.lanes;
    const gap = max(min(sub(this.inLane(e.b, 0), this.inLane(e.a, 0)), reach), -reach);
    return binary(e.op, this.steps(this.integer, stride), splat(cast(this.integer, gap), this.lanes));
  }

  /**
   * Adds to `found` the comparisons of ramps that decide `condition`, and says whether all else in it is the same in
   * every lane. Such a comparison is monotonic, so it agrees in all lanes if it does in the first and last.
   */
  findRampTests(condition: Expr, found: Set<Expr>): boolean {
    if (condition.kind === "unary") return this.findRampTests(condition.a, found);
    if (condition.kind !== "binary" || !this.varies(condition)) return !this.varies(condition);
    const { op, a, b } = condition;
    if (op === "and" || op === "or") return this.findRampTests(a, found) && this.findRampTests(b, found);
    if ((op !== "lt" && op !== "le") || a.type !== "index" || !canSpeculate(condition)) return false;
    const stride = this.strideOfSum(a, b, -1);
    if (stride === undefined || Math.abs(stride) > LONGEST_MASK_STRIDE) return false;
    found.add(condition);
    return true;
  }

  /** The condition that each of `tests` agrees in all lanes. */
  agreement(tests: ReadonlySet<Expr>): Expr {
    let all: Expr = TRUE;
    for (const test of tests) {
      const [first, last] = [this.inLane(test, 0), this.inLane(test, this.lanes - 1)];
      if (exprEquals(first, last)) continue;
      const isKnown = first.kind === "literal" && last.kind === "literal";
      all = and(all, isKnown ? literal("bool", 0) : unary("not", binary("xor", first, last)));
    }
    return all;
  }

  /** Runs `work` for code that is reached only where the `agreement` of `tests` holds. */
  whereAgreed<A>(tests: ReadonlySet<Expr>, work: () => A): A {
    const outer = this.agreed;
    this.agreed = outer ? new Set([...outer, ...tests]) : tests;
    const result = work();
    this.agreed = outer;
    return result;
  }

  private underGuard<A>(work: () => A): A {
    const outer = this.guarded;
    this.guarded = true;
    const result = work();
    this.guarded = outer;
    return result;
  }

  private select(e: Select): Expr | undefined {
    if (!e.lazy || (canSpeculate(e.ifTrue) && canSpeculate(e.ifFalse))) {
      const [condition, a, b] = [this.widen(e.condition), this.widen(e.ifTrue), this.widen(e.ifFalse)];
      return this.choose(condition, a, b, e.lazy && condition.lanes === 1);
    }
    const tests = new Set<Expr>();
    if (!this.findRampTests(e.condition, tests)) return undefined;
    const open = new Set([...tests].filter((test) => !this.agreed?.has(test)));
    if (open.size === 0) {
      const condition = this.widen(e.condition);
      return this.underGuard(() => this.choose(condition, this.widen(e.ifTrue), this.widen(e.ifFalse), true));
    }
    // One test serves the selects inside too, which keeps the code linear in a long concatenation.
    const findInner = (part: Expr) => part.kind === "select" && part.lazy && !this.findRampTests(part.condition, open);
    somePart(e, findInner);
    const agreement = this.agreement(open);
    if (agreement.kind === "literal" && !agreement.value) return undefined;
    const together = this.underGuard(() => this.whereAgreed(open, () => this.select(e)!));
    return this.choose(agreement, together, this.packed(this.operateByLane(e)), true);
  }

  private choose(condition: Expr, ifTrue: Expr, ifFalse: Expr, lazy: boolean): Expr {
    if (condition.kind === "literal") return condition.value ? ifTrue : ifFalse;
    if (condition.lanes + ifTrue.lanes + ifFalse.lanes === 3) return choice(condition, ifTrue, ifFalse, lazy);
    const [a, b] = [this.broadcast(ifTrue), this.broadcast(ifFalse)];
    if (a.type !== "bool") return choice(condition, a, b, lazy);
    return this.isNonZero(choice(condition, this.numbersOf(a, this.integer), this.numbersOf(b, this.integer), lazy));
  }
}
