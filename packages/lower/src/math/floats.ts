import {
  and,
  bitcast,
  type Expr,
  type ExprLike,
  lift,
  literal,
  max,
  min,
  mul,
  mulAdd,
  or,
  type StatementBuilder,
  shl,
  splat,
  sub,
  unary,
} from "@residua/ir-core";

export type Format = "float32" | "float64";
export type ByFormat<A> = Readonly<Record<Format, A>>;

/** A function of floats, as straight-line code. Its operands are variables or literals. */
export type Routine = (floats: Floats, x: Expr, y: Expr) => Expr;

/** A routine with operands that its straight-line code cannot handle. */
export interface RoutineWithFallback {
  readonly usual: Routine;
  readonly isRare: Routine;
  /** Scalar code, which may branch and loop. */
  readonly rare: Routine;
}

/** A whole number, as a float and in the low bits of a word. */
export interface Rounded {
  readonly value: Expr;
  readonly bits: Expr;
}

/** Writes arithmetic in one float format, at one number of lanes. */
export class Floats {
  readonly fractionBits: number;
  /** The product of two numbers with this many significant bits is exact. */
  readonly halfPrecision: number;
  readonly exponentBias: number;
  readonly wordType: "uint32" | "uint64";

  constructor(
    readonly code: StatementBuilder,
    readonly format: Format,
    readonly lanes: number,
  ) {
    this.fractionBits = this.pick({ float32: 23, float64: 52 });
    this.halfPrecision = (this.fractionBits + 1) >> 1;
    this.exponentBias = this.pick({ float32: 127, float64: 1023 });
    this.wordType = format === "float32" ? "uint32" : "uint64";
  }

  pick<A>(choices: ByFormat<A>): A {
    return choices[this.format];
  }

  let(name: string, value: Expr): Expr {
    return this.code.let(name, value);
  }

  number(value: number): Expr {
    return splat(literal(this.format, value), this.lanes);
  }

  word(value: bigint): Expr {
    return splat(literal(this.wordType, BigInt.asUintN(this.pick({ float32: 32, float64: 64 }), value)), this.lanes);
  }

  bitsOf(x: Expr): Expr {
    return bitcast(this.wordType, x);
  }

  fromBits(word: Expr): Expr {
    return bitcast(this.format, word);
  }

  mulAdd(a: Expr, b: ExprLike, c: ExprLike): Expr {
    return mulAdd(a, lift(b, a), lift(c, a));
  }

  /** By Horner's rule, from coefficients of rising degree. */
  polynomial(x: Expr, coefficients: readonly number[]): Expr {
    const highest = this.number(coefficients.at(-1)!);
    return coefficients.slice(0, -1).reduceRight((total, next) => this.mulAdd(total, x, next), highest);
  }

  /** NaN passes through. */
  clamp(x: Expr, low: number, high: number): Expr {
    return this.let("clamped", min(max(x, low), high));
  }

  abs(x: Expr): Expr {
    return this.let("size", unary("abs", x));
  }

  /** `size`, which is not negative, with the sign of `x`. */
  withSignOf(size: Expr, x: Expr): Expr {
    return this.fromBits(
      or(this.bitsOf(size), and(this.bitsOf(x), this.word(1n << this.pick({ float32: 31n, float64: 63n })))),
    );
  }

  /** The first `count` significant bits of `x`. Products of such parts are exact, whether or not they are fused. */
  leadingBits(x: Expr, count: number): Expr {
    const mask = this.word(-1n << BigInt(this.fractionBits + 1 - count));
    return this.let("leading", this.fromBits(and(this.bitsOf(x), mask)));
  }

  /**
   * The whole number nearest to `x * scale`, with `offset` added to its bits. Adding a number so large that it has no
   * fraction does both the rounding and the conversion.
   */
  round(x: Expr, scale: number, offset = 0): Rounded {
    const shifter = 1.5 * 2 ** this.fractionBits + offset;
    const shifted = this.let("shifted", this.mulAdd(x, scale, shifter));
    return { value: this.let("whole", sub(shifted, shifter)), bits: this.bitsOf(shifted) };
  }

  /** The power of two whose biased exponent is in the low bits of `word`. */
  powerOfTwo(word: Expr): Expr {
    return this.fromBits(shl(word, this.fractionBits));
  }

  /** `x + x^3 P(x^2)`, which keeps the sign of a zero only where P starts out positive. */
  oddSeries(x: Expr, square: Expr, coefficients: ByFormat<readonly number[]>): Expr {
    return this.let("odd", this.mulAdd(mul(x, square), this.polynomial(square, this.pick(coefficients)), x));
  }
}
