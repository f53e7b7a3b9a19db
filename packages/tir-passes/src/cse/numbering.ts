import { type Expr, isFloat, mixHash, sameHead } from "@residua/ir-core";

/** What all expressions with one normal form have in common. */
export interface Value {
  readonly id: number;
  readonly head: Expr;
  /** For an associative operation, the operands of the whole chain. */
  readonly operands: readonly Value[];
  /** Tells apart values that look alike but are not: loads on either side of a store. */
  readonly version: number;
  /** Whether it is made of literals alone. */
  readonly isConstant: boolean;
  readonly next: Value | undefined;
}

/** Longer chains are not flattened any further, which keeps the work for each node bounded. */
const LONGEST_CHAIN = 32;

const commutes = (e: Expr) =>
  e.kind === "binary" && (e.op === "add" || e.op === "mul" || e.op === "eq" || e.op === "ne");

/** Floats never do: the order of their roundings is part of the result. */
function associates(e: Expr): boolean {
  if (e.kind !== "binary" || isFloat(e.type)) return false;
  const { op } = e;
  return op === "add" || op === "mul" || op === "min" || op === "max" || op === "and" || op === "or" || op === "xor";
}

const isAlike = (a: Expr, b: Expr) => a.kind === b.kind && a.type === b.type && a.lanes === b.lanes && sameHead(a, b);
const byId = (a: Value, b: Value) => a.id - b.id;

/** Gives equal numbers to expressions with equal normal forms, by one look-up for each node. */
export class Numbering {
  private readonly table = new Map<number, Value>();
  private count = 0;

  /** @param reorders Whether the operands of commutative and associative operations may be put in order. */
  constructor(private readonly reorders: boolean) {}

  /** A value that equals no other. */
  unknown(head: Expr): Value {
    return { id: this.count++, head, operands: [], version: 0, isConstant: false, next: undefined };
  }

  private inOrder(head: Expr, operands: readonly Value[]): readonly Value[] {
    if (associates(head)) {
      const opens = (v: Value) => v.operands.length > 0 && v.operands.length < LONGEST_CHAIN && isAlike(v.head, head);
      if (operands.some(opens)) return operands.flatMap((v) => (opens(v) ? v.operands : v)).sort(byId);
    } else if (!commutes(head)) return operands;
    return operands[0]!.id > operands[1]!.id ? [operands[1]!, operands[0]!] : operands;
  }

  /** The value of the top operation of `head` on `given`. */
  of(head: Expr, given: readonly Value[], version = 0): Value {
    const operands = this.reorders && head.kind === "binary" ? this.inOrder(head, given) : given;
    let hash = operands.length === 0 ? head.hash : version;
    let isConstant = head.kind !== "load" && head.kind !== "read" && head.kind !== "size" && head.kind !== "variable";
    for (const operand of operands) {
      hash = mixHash(hash, operand.id);
      isConstant &&= operand.isConstant;
    }
    const first = this.table.get(hash);
    for (let known = first; known; known = known.next) {
      const { operands: others } = known;
      if (known.version !== version || others.length !== operands.length || !isAlike(known.head, head)) continue;
      if (others.every((other, i) => other === operands[i])) return known;
    }
    const value = { id: this.count++, head, operands, version, isConstant, next: first };
    this.table.set(hash, value);
    return value;
  }
}
