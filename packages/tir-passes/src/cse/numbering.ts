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

const NONE: readonly Value[] = [];

const isAlike = (a: Expr, b: Expr) => a.kind === b.kind && a.type === b.type && a.lanes === b.lanes && sameHead(a, b);
/** The operands of `value`, where it is a chain of the operation of `head` that may grow. */
const chainIn = ({ operands, head: own }: Value, head: Expr) =>
  operands.length > 1 && operands.length < LONGEST_CHAIN && isAlike(own, head) ? operands : undefined;

function areSame(a: readonly Value[], b: readonly Value[]): boolean {
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return a.length === b.length;
}

const byId = (a: Value, b: Value) => a.id - b.id;

/** Gives equal numbers to expressions with equal normal forms, by one look-up for each node. */
export class Numbering {
  private readonly table = new Map<number, Value>();
  private count = 0;

  /** @param reorders Whether the operands of commutative and associative operations may be put in order. */
  constructor(private readonly reorders: boolean) {}

  /** A value that equals no other. */
  unknown(head: Expr): Value {
    return { id: this.count++, head, operands: NONE, version: 0, isConstant: false, next: undefined };
  }

  private inOrder(head: Expr, operands: readonly Value[]): readonly Value[] {
    if (associates(head)) {
      const first = chainIn(operands[0]!, head);
      const second = chainIn(operands[1]!, head);
      if (first || second) return (first ?? [operands[0]!]).concat(second ?? operands[1]!).sort(byId);
    } else if (!commutes(head)) return operands;
    return operands[0]!.id > operands[1]!.id ? [operands[1]!, operands[0]!] : operands;
  }

  /** The value of the top operation of `head` on `given`. */
  of(head: Expr, given: readonly Value[], version = 0): Value {
    const { kind } = head;
    const operands = this.reorders && kind === "binary" ? this.inOrder(head, given) : given;
    let hash = operands.length === 0 ? head.hash : version;
    let isConstant = kind !== "load" && kind !== "read" && kind !== "size" && kind !== "variable";
    for (let i = 0; i < operands.length; i++) {
      hash = mixHash(hash, operands[i]!.id);
      isConstant &&= operands[i]!.isConstant;
    }
    const first = this.table.get(hash);
    for (let known = first; known; known = known.next)
      if (known.version === version && areSame(known.operands, operands) && isAlike(known.head, head)) return known;
    const value = { id: this.count++, head, operands, version, isConstant, next: first };
    this.table.set(hash, value);
    return value;
  }
}
