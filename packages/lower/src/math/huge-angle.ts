// Payne and Hanek's reduction. An angle is an integer times a power of two, so most bits of 2 / pi add only whole
// turns to their product, or next to nothing. The 192 bits that matter are picked by the exponent, and multiplied
// in integers.
import {
  add,
  and,
  bitcast,
  cast,
  type Expr,
  eq,
  literal,
  lt,
  mul,
  or,
  select,
  shl,
  shr,
  sub,
  unary,
} from "@residua/ir-core";
import type { Floats } from "./floats.js";

export interface ReducedAngle {
  /** A word whose low two bits count quarter turns. */
  readonly quarters: Expr;
  /** What is left, within an eighth of a turn of zero. */
  readonly rest: Expr;
}

/** `pi * 2^bits`, by Machin's formula. */
export function scaledPi(bits: number): bigint {
  const guard = 32n;
  const arcCotangent = (x: bigint) => {
    let total = 0n;
    for (let power = (1n << (BigInt(bits) + guard)) / x, k = 1n; power !== 0n; power /= -x * x, k += 2n)
      total += power / k;
    return total;
  };
  return (16n * arcCotangent(5n) - 4n * arcCotangent(239n)) >> guard;
}

/** The fraction of 2 / pi in 64-bit words, after one word of zeros. */
function wordsOfTwoOverPi(count: number): Expr[] {
  const bits = 64 * count;
  const scaled = (2n << BigInt(2 * bits - 64)) / scaledPi(bits);
  return Array.from({ length: count }, (_, i) =>
    literal("uint64", BigInt.asUintN(64, scaled >> BigInt(bits - 64 * (i + 1)))),
  );
}

function upperHalfOfProduct(floats: Floats, a: Expr, b: Expr): Expr {
  const [low, high] = [(x: Expr) => and(x, 0xffffffff), (x: Expr) => shr(x, 32)];
  const first = floats.let("first", add(mul(high(a), low(b)), high(mul(low(a), low(b)))));
  const second = add(mul(low(a), high(b)), low(first));
  return floats.let("upper", add(add(mul(high(a), high(b)), high(first)), high(second)));
}

/** For a finite scalar angle of at least 1. */
export function reduceHugeAngle(floats: Floats, x: Expr): ReducedAngle {
  const bits = floats.let("bits", bitcast("uint64", cast("float64", unary("abs", x))));
  const significand = floats.let("significand", or(and(bits, 2 ** 52 - 1), 2 ** 52));
  // The angle is `significand * 2^(exponent - 1075)`; the window starts two bits before that many into the fraction.
  const start = floats.let("start", sub(shr(bits, 52), 1075 + 2 - 64));
  const [index, shift] = [floats.let("index", shr(start, 6)), floats.let("shift", and(start, 63))];
  const table = wordsOfTwoOverPi(floats.pick({ float32: 6, float64: 20 }));
  const words = [0, 1, 2, 3].map((ahead) => {
    const choices = table.slice(ahead, table.length - 3 + ahead);
    return floats.let(
      "word",
      choices.reduce((others, word, i) => select(eq(index, i), word, others)),
    );
  });
  const window = (i: number) => floats.let("window", or(shl(words[i]!, shift), shr(words[i + 1]!, sub(64, shift))));

  const middle = window(1);
  const carried = upperHalfOfProduct(floats, significand, window(2));
  const low = floats.let("low", add(mul(significand, middle), carried));
  const carry = cast("uint64", lt(low, carried));
  const high = floats.let(
    "high",
    add(add(mul(significand, window(0)), upperHalfOfProduct(floats, significand, middle)), carry),
  );

  // Read as signed, the fraction is the distance to the nearest quarter turn.
  const fraction = cast("float64", bitcast("int64", or(shl(high, 2), shr(low, 62))));
  const fine = mul(cast("float64", bitcast("int64", shr(shl(low, 2), 11))), 2 ** -53);
  const rest = floats.let("rest", cast(floats.format, mul(add(fraction, fine), Math.PI * 2 ** -65)));
  const quarters = floats.let("quarters", cast(floats.wordType, shr(add(high, 2 ** 61), 62)));
  return {
    quarters: floats.let("quarters", select(lt(x, 0), sub(4, quarters), quarters)),
    rest: floats.let("rest", select(lt(x, 0), unary("neg", rest), rest)),
  };
}
