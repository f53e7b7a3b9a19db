import type { Interval } from "@residua/arith";
import {
  add,
  bodiesOf,
  byteWidth,
  declaredBy,
  descend,
  type Expr,
  forEachPart,
  forEachStatement,
  int,
  mul,
  operandsOf,
  runWork,
  type Statement,
  sub,
  type Variable,
  type Work,
} from "@residua/ir-core";
import type { Body } from "../rewrite.js";
import { EVERYTHING, hull, rangeOf, SubscriptBounds } from "./box.js";

/**
 * For each buffer, the first and the last byte that may be touched, counted from its address. A buffer is what is left
 * of an address once its offsets are taken off. An open end is unknown.
 */
export interface Footprint {
  readonly reads: ReadonlyMap<Expr, Interval>;
  readonly writes: ReadonlyMap<Expr, Interval>;
}

class FootprintFinder implements Footprint {
  readonly reads = new Map<Expr, Interval>();
  readonly writes = new Map<Expr, Interval>();
  private readonly changing = new Set<Variable>();
  private readonly pointers = new Map<Expr, Expr>();
  private readonly bounds = new SubscriptBounds(
    (part) => part.kind === "size" || (part.kind === "variable" && !this.changing.has(part)),
  );

  constructor(body: Body) {
    forEachStatement(body, (s) => {
      for (const v of s.kind === "assign" ? [s.variable] : declaredBy(s)) this.changing.add(v);
    });
    runWork(this.scan(body));
  }

  /** Notes the `bytes` from `start` bytes past `address`, or anywhere in its buffer if their number is unknown. */
  private touch(touched: Map<Expr, Interval>, address: Expr, start: Expr, bytes?: Expr): void {
    let [buffer, first] = [address, start];
    while (buffer.kind === "offset" || this.pointers.has(buffer)) {
      if (buffer.kind === "offset") first = add(first, buffer.bytes);
      buffer = buffer.kind === "offset" ? buffer.base : this.pointers.get(buffer)!;
    }
    const moves = buffer.kind === "variable" && this.changing.has(buffer);
    const span =
      bytes && !moves
        ? { min: this.bounds.of(first).min, max: this.bounds.of(sub(add(first, bytes), 1)).max }
        : EVERYTHING;
    touched.set(buffer, hull(touched.get(buffer) ?? span, span));
  }

  private element(touched: Map<Expr, Interval>, buffer: Expr, index: Expr, { type, lanes }: Expr): void {
    this.touch(touched, buffer, mul(index, byteWidth(type)), int(lanes * byteWidth(type)));
  }

  private *scan(body: Body): Work<void> {
    for (const s of body) {
      for (const e of operandsOf(s))
        forEachPart(e, (part) => part.kind === "load" && this.element(this.reads, part.buffer, part.index, part));
      if (s.kind === "store") this.element(this.writes, s.buffer, s.index, s.value);
      else if (s.kind === "copy" || s.kind === "clear") this.touch(this.writes, s.to, int(0), s.bytes);
      else if (s.kind === "for") this.bounds.bind(s.variable, rangeOf(s.start, s.end));
      else if (s.kind === "let" && !s.mutable && s.value.type === "address") this.pointers.set(s.variable, s.value);
      else if (s.kind === "let" && !s.mutable && s.value.type === "index")
        this.bounds.bind(s.variable, { min: s.value, max: s.value });
      else if (s.kind === "call" || s.kind === "parallel")
        for (const arg of s.args.filter(({ type }) => type === "address"))
          for (const touched of [this.reads, this.writes]) this.touch(touched, arg, int(0));
      if (s.kind === "copy") this.touch(this.reads, s.from, int(0), s.bytes);
      for (const nested of bodiesOf(s)) yield* descend(this.scan(nested));
    }
  }
}

/** The memory that `body` may read and write, in terms of sizes and of the variables that it does not change. */
export function footprintOf(body: readonly Statement[]): Footprint {
  const { reads, writes } = new FootprintFinder(body);
  return { reads, writes };
}
