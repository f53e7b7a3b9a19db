import { add, constantOf, type Dim, type Expr, floorDiv, int, mul, printDim, size, sub } from "@residua/ir-core";
import { simplified } from "@residua/ops";
import { showValue } from "@residua/runtime";
import { fail } from "../errors.js";
import { recording } from "../trace/recording.js";

/** An extent: fixed, known only at run time, or the name of a dimension of the arguments. */
export type Extent = number | Size | string;

export function refuseAsNumber(what: string, advice: string): never {
  return fail(`${what} has no value until the program runs, so it is no JavaScript number: ${advice}`);
}

/** An extent that is known only at run time. It serves in shapes, and as an operand. */
export class Size {
  constructor(readonly dim: Dim) {}

  add(other: Extent): number | Size {
    return this.combine(add, other);
  }

  sub(other: Extent): number | Size {
    return this.combine(sub, other);
  }

  mul(other: Extent): number | Size {
    return this.combine(mul, other);
  }

  floorDiv(other: Extent): number | Size {
    return this.combine(floorDiv, other);
  }

  toString(): string {
    return printDim(this.dim);
  }

  [Symbol.toPrimitive](hint: string): string {
    return hint === "string" ? this.toString() : refuseAsNumber(`the extent ${this}`, "use its methods, such as mul");
  }

  private combine(operation: (a: Expr, b: Expr) => Expr, other: Extent): number | Size {
    return extentOf(simplified(operation(exprOf(this), exprOf(other))));
  }
}

export const extentOf = (dim: Dim): number | Size => (dim === "?" ? undefined : constantOf(dim)) ?? new Size(dim);

export function exprOf(extent: Extent): Expr {
  if (extent instanceof Size)
    return extent.dim === "?" ? fail("an extent that depends on data cannot be used in a shape") : extent.dim;
  if (typeof extent !== "string")
    return Number.isSafeInteger(extent) ? int(extent) : fail(`expected a whole number, got ${showValue(extent)}`);
  return recording().sizes.has(extent) ? size(extent) : fail(`no argument has a dimension named ${extent}`);
}

/** As an attribute of an operator. */
export function attributeOf(extent: Extent): number | Expr {
  const e = exprOf(extent);
  return constantOf(e) ?? e;
}
