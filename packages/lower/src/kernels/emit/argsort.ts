import {
  add,
  and,
  cast,
  type DType,
  type Expr,
  eq,
  FALSE,
  guarded,
  isFloat,
  le,
  load,
  lt,
  min,
  mul,
  ne,
  not,
  offset,
  or,
  type StatementBuilder,
  TRUE,
} from "@residua/ir-core";

/** One line of keys and the line that receives their order. Strides count elements. */
export interface SortedLine {
  readonly dtype: DType;
  readonly descending: boolean;
  readonly length: Expr;
  readonly keys: Expr;
  readonly keyStride: Expr;
  readonly order: Expr;
  readonly orderStride: Expr;
  /** Room for twice `length` int32s. */
  readonly scratch: Expr;
}

/** A bottom-up merge sort of positions, which is stable and needs no recursion. */
export function emitArgsort(code: StatementBuilder, line: SortedLine): void {
  const { length, dtype } = line;
  const from = code.mutable("from", line.scratch);
  const to = code.mutable("to", offset(line.scratch, mul(length, 4)));
  const keyAt = (at: Expr) => load(dtype, line.keys, mul(cast("index", load("int32", from, at)), line.keyStride));
  const isBelow = (a: Expr, b: Expr) => {
    if (dtype === "bool") return and(not(a), b);
    return isFloat(dtype) ? or(lt(a, b), and(ne(b, b), eq(a, a))) : lt(a, b);
  };

  code.for("i", length, (i) => code.store(from, i, cast("int32", i)));
  const width = code.mutable("width", 1);
  code.while(lt(width, length), () => {
    const start = code.mutable("start", 0);
    code.while(lt(start, length), () => {
      const middle = code.let("middle", min(add(start, width), length));
      const end = code.let("end", min(add(middle, width), length));
      const [left, right] = [code.mutable("left", start), code.mutable("right", middle)];
      code.range("at", start, end, (at) => {
        const take = (side: typeof left) => () => {
          code.store(to, at, load("int32", from, side));
          code.assign(side, add(side, 1));
        };
        const overtakes = line.descending ? isBelow(keyAt(left), keyAt(right)) : isBelow(keyAt(right), keyAt(left));
        const takesLeft = guarded(le(end, right), TRUE, guarded(lt(left, middle), not(overtakes), FALSE));
        code.if(takesLeft, take(left), take(right));
      });
      code.assign(start, end);
    });
    const spare = code.let("spare", from);
    code.assign(from, to);
    code.assign(to, spare);
    code.assign(width, mul(width, 2));
  });
  code.for("i", length, (i) => code.store(line.order, mul(i, line.orderStride), load("int32", from, i)));
}
