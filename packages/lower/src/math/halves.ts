// No target computes in float16 or bfloat16. In memory they stay 16 bits wide. In a register one is held as the float32
// of the same value, and each inexact operation is rounded again: float32 has more than twice their precision, so
// rounding twice gives what rounding once would.
import {
  add,
  and,
  apply,
  arithmeticType,
  bitcast,
  cast,
  children,
  type Expr,
  eq,
  isHalf,
  isWide,
  type LoopFunction,
  literal,
  load,
  lt,
  mapChildren,
  max,
  min,
  mul,
  ne,
  or,
  type ScalarType,
  type Statement,
  StatementBuilder,
  select,
  shl,
  shr,
  sub,
  unary,
  type Variable,
  variable,
  withChildren,
} from "@residua/ir-core";
import { Floats } from "./floats.js";

type Conversion = (floats: Floats, x: Expr) => Expr;
/** `decode` and `encode` go between a float32 and the 16 bits, in a uint32. */
type HalfFormat = Readonly<Record<"round" | "decode" | "encode", Conversion>>;

const INFINITY_BITS = 0x7f800000;
const LEAST_NORMAL = 2 ** -14;
const BIAS_GAP = 127 - 15;

const FLOAT16: HalfFormat = {
  round(floats, x) {
    const size = floats.abs(x);
    const octave = floats.fromBits(and(floats.bitsOf(size), INFINITY_BITS));
    // The last place of this number is that of a float16 near `size`.
    const shifter = floats.let("shifter", mul(min(max(octave, LEAST_NORMAL), 2 ** 16), 2 ** 13));
    const rounded = floats.let("rounded", sub(add(size, shifter), shifter));
    return floats.withSignOf(select(lt(65504, rounded), Infinity, rounded), x);
  },
  decode(floats, bits) {
    const size = floats.let("size", and(bits, 0x7fff));
    const widened = shl(size, 13);
    const large = select(lt(size, 0x7c00), add(widened, BIAS_GAP << 23), or(widened, INFINITY_BITS));
    const value = select(lt(size, 0x400), mul(cast("float32", size), 2 ** -24), floats.fromBits(large));
    return floats.withSignOf(value, floats.fromBits(shl(bits, 16)));
  },
  encode(floats, x) {
    const size = floats.abs(x);
    const large = min(sub(shr(floats.bitsOf(size), 13), BIAS_GAP << 10), 0x7c00);
    const number = select(lt(size, LEAST_NORMAL), cast("uint32", mul(size, 2 ** 24)), large);
    return select(eq(x, x), or(number, and(shr(floats.bitsOf(x), 16), 0x8000)), 0x7e00);
  },
};

const BFLOAT16: HalfFormat = {
  round(floats, x) {
    const bits = floats.bitsOf(x);
    const nearest = and(add(add(bits, 0x7fff), and(shr(bits, 16), 1)), 0xffff0000);
    return select(eq(x, x), floats.fromBits(nearest), x);
  },
  decode: (floats, bits) => floats.fromBits(shl(bits, 16)),
  encode: (floats, x) => select(eq(x, x), shr(floats.bitsOf(x), 16), 0x7fc0),
};

/** A float32 whose last bit is set if any bits of the float64 `x` were lost, so that the next rounding sees no false tie. */
const stickyFloat: Conversion = (floats, x) => {
  const nearest = floats.let("nearest", cast("float32", x));
  const back = floats.let("back", cast("float64", nearest));
  const bits = floats.bitsOf(nearest);
  const truncated = select(lt(unary("abs", x), unary("abs", back)), sub(bits, 1), bits);
  return select(eq(back, x), nearest, floats.fromBits(or(truncated, 1)));
};

/** The same from a 64-bit integer to a float64. */
const stickyInteger: Conversion = (_floats, x) => {
  const isLong = lt(2 ** 52, unary("abs", cast("float64", x)));
  const low = and(x, 0x7ff);
  return cast("float64", select(and(isLong, ne(low, 0)), or(sub(x, low), 0x800), x));
};

const EXACT = new Set(["neg", "abs", "min", "max", "floor", "ceil", "trunc", "nearest", "stopGradient"]);

/** Rewrites the parts of functions so that no value has a 16-bit float type. */
export class HalfWidening {
  /** The conversions that the rewritten parts call. */
  readonly functions = new Map<string, LoopFunction>();
  private readonly variables = new Map<Variable, Variable>();

  readonly variable = (old: Variable): Variable => {
    if (!isHalf(old.type)) return old;
    if (!this.variables.has(old)) this.variables.set(old, variable(old.name, "float32", old.lanes));
    return this.variables.get(old)!;
  };

  signature(fn: LoopFunction): Pick<LoopFunction, "params" | "results"> {
    const results = fn.results.map(({ type, lanes }) => ({ type: arithmeticType(type), lanes }));
    return { params: fn.params.map(this.variable), results };
  }

  /** Completes `widened`, which is `s` with its expressions rewritten. */
  statement(s: Statement, widened: Statement): Statement {
    if (widened.kind === "let" || widened.kind === "assign")
      return { ...widened, variable: this.variable(widened.variable) };
    if (widened.kind === "call") return { ...widened, results: widened.results.map(this.variable) };
    if (s.kind !== "store" || widened.kind !== "store" || !isHalf(s.value.type)) return widened;
    return { ...widened, value: this.bitsOf(s.value.type, widened.value) };
  }

  readonly expr = (e: Expr): Expr => {
    const { type } = e;
    if (e.kind === "variable") return this.variable(e);
    if (e.kind === "bitcast" && (isHalf(type) || isHalf(e.a.type))) {
      const bits = isHalf(e.a.type) ? this.bitsOf(e.a.type, this.expr(e.a)) : cast("uint16", this.expr(e.a));
      return isHalf(type) ? this.fromBits(type, bits) : bitcast(type, bits);
    }
    if (!isHalf(type)) return mapChildren(e, this.expr);
    const parts = children(e).map(this.expr);
    if (e.kind === "literal") return literal("float32", e.value);
    if (e.kind === "load") return this.fromBits(type, load("uint16", parts[0]!, parts[1]!, e.lanes));
    if (e.kind === "apply") return apply(e.name, parts, "float32", e.lanes);
    if (e.kind === "cast") return this.convert(type, "round", this.narrowed(parts[0]!));
    const isInexact = e.kind === "mulAdd" || ((e.kind === "unary" || e.kind === "binary") && !EXACT.has(e.op));
    return isInexact ? this.convert(type, "round", withChildren(e, parts)) : withChildren(e, parts);
  };

  private narrowed(x: Expr): Expr {
    if (x.type === "float32" || x.type === "bool" || /^u?int(8|16)$/.test(x.type)) return cast("float32", x);
    const double = isWide(x.type) ? this.call(`sticky_${x.type}`, stickyInteger, x) : cast("float64", x);
    return this.call("sticky_float64", stickyFloat, double);
  }

  private bitsOf(type: ScalarType, x: Expr): Expr {
    return cast("uint16", cast("int32", this.convert(type, "encode", x)));
  }

  private fromBits(type: ScalarType, bits: Expr): Expr {
    return this.convert(type, "decode", cast("uint32", cast("int32", bits)));
  }

  private convert(type: ScalarType, step: keyof HalfFormat, x: Expr): Expr {
    return this.call(`${step}_${type}`, (type === "float16" ? FLOAT16 : BFLOAT16)[step], x);
  }

  private call(title: string, conversion: Conversion, x: Expr): Expr {
    const name = `math_${title}x${x.lanes}`;
    if (!this.functions.has(name)) {
      const [param, code] = [variable("x", x.type, x.lanes), new StatementBuilder()];
      const value = conversion(new Floats(code, "float32", x.lanes), param);
      code.emit({ kind: "return", values: [value] });
      const results = [{ type: value.type, lanes: x.lanes }];
      this.functions.set(name, { name, params: [param], results, body: code.statements });
    }
    return apply(name, [x], this.functions.get(name)!.results[0]!.type, x.lanes);
  }
}
