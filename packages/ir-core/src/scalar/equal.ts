import type { Expr } from "./expr.js";
import { children } from "./traverse.js";

/** Whether two nodes of one kind and type agree in everything but their operands. */
export function sameHead(a: Expr, b: Expr): boolean {
  switch (a.kind) {
    case "variable":
      return a === b;
    case "literal":
      return Object.is(a.value, (b as typeof a).value);
    case "size":
    case "segment":
    case "apply":
      return a.name === (b as typeof a).name;
    case "unary":
    case "binary":
      return a.op === (b as typeof a).op;
    case "select":
      return a.lazy === (b as typeof a).lazy;
    case "read":
      return a.tensor === (b as typeof a).tensor;
    case "reduce": {
      const other = b as typeof a;
      return a.reducer === other.reducer && a.axes.every((axis, i) => axis.variable === other.axes[i]?.variable);
    }
    case "shuffle":
      return a.picks.every((pick, i) => pick === (b as typeof a).picks[i]);
    default:
      return true;
  }
}

/** Structural equality. Unequal expressions nearly always differ in their stored hashes, which ends it at once. */
export function exprEquals(a: Expr, b: Expr): boolean {
  if (a === b) return true;
  if (a.hash !== b.hash || a.kind !== b.kind || a.type !== b.type || a.lanes !== b.lanes) return false;
  if (a.kind === "binary" && b.kind === "binary") return a.op === b.op && exprEquals(a.a, b.a) && exprEquals(a.b, b.b);
  return sameHead(a, b) && exprsEqual(children(a), children(b));
}

export function exprsEqual(a: readonly Expr[], b: readonly Expr[]): boolean {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (!exprEquals(a[i]!, b[i]!)) return false;
  return true;
}

interface Entry<V> {
  readonly key: Expr;
  value: V;
  readonly next: Entry<V> | undefined;
}

/** A map keyed by structure. Variables hash by name, so give distinct names to those that share a large map. */
export class ExprMap<V> {
  private readonly buckets = new Map<number, Entry<V>>();

  private find(key: Expr): Entry<V> | undefined {
    let entry = this.buckets.get(key.hash);
    while (entry && !exprEquals(entry.key, key)) entry = entry.next;
    return entry;
  }

  get(key: Expr): V | undefined {
    return this.find(key)?.value;
  }

  set(key: Expr, value: V): void {
    const entry = this.find(key);
    if (entry) entry.value = value;
    else this.buckets.set(key.hash, { key, value, next: this.buckets.get(key.hash) });
  }
}
