// Relay types an extent that depends on data as `?`. The importer names each such extent, and each integer that it reads
// from data, so that it can follow them through shape arithmetic just as it follows the sizes of the inputs.
import { type BinaryOp, type Dim, type Expr, size, somePart, variable } from "@residua/ir-core";
import type { Graph } from "./graph.js";
import type { Value } from "./value.js";

const PREFIX = "\0";

const numberOf = (part: Expr): number =>
  (part.kind === "size" || part.kind === "variable") && part.name.startsWith(PREFIX) ? Number(part.name.slice(1)) : -1;

/** Whether `e` mentions any such name, or any given out after the first `older`. */
export const isPerValue = (e: Expr, older = 0): boolean => somePart(e, (part) => numberOf(part) >= older);
export const relayDim = (extent: Dim): Dim => (extent === "?" || isPerValue(extent) ? "?" : extent);
export const withoutPrefix = (message: string): string => message.replaceAll(PREFIX, "?");

const OPERATOR_NAMES: Partial<Record<BinaryOp, string>> = {
  sub: "subtract",
  mul: "multiply",
  div: "divide",
  floorDiv: "floor_divide",
  floorMod: "floor_mod",
  min: "minimum",
  max: "maximum",
  eq: "equal",
  ne: "not_equal",
  lt: "less",
  le: "less_equal",
  and: "bitwise_and",
  or: "bitwise_or",
  xor: "bitwise_xor",
};

export class PerValueNames {
  private readonly readers: (() => Value)[] = [];

  constructor(private readonly graph: Graph) {}

  get count(): number {
    return this.readers.length;
  }

  /** A name for what `read` computes, wherever it is called. An extent is never negative. */
  name(kind: "extent" | "integer", read: () => Value): Expr {
    const name = `${PREFIX}${this.readers.push(read) - 1}`;
    return kind === "extent" ? size(name) : variable(name);
  }

  /** Computes an index as an int64, or a condition. */
  compute(e: Expr): Value {
    if (!isPerValue(e)) return this.graph.size(e, e.type === "bool" ? "bool" : "int64");
    switch (e.kind) {
      case "binary":
        return this.compute(e.a).binary(OPERATOR_NAMES[e.op] ?? e.op, this.compute(e.b));
      case "unary":
        return this.compute(e.a).op(e.op === "not" ? "bitwise_not" : e.op === "neg" ? "negative" : e.op);
      case "select":
        return this.compute(e.ifTrue).where(this.compute(e.condition), this.compute(e.ifFalse));
      default:
        return this.readers[numberOf(e)]!().cast("int64");
    }
  }
}
