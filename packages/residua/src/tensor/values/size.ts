import {
  type Atom,
  type AttributeValue,
  add,
  constantOf,
  type Expr,
  floorDiv,
  int,
  mul,
  printExpr,
  size,
  sub,
} from "@residua/ir-core";
import { mapAttributes, simplified } from "@residua/ops";
import { type DType, showValue } from "@residua/runtime";
import { fail } from "../errors.js";
import { recording } from "../trace/recording.js";

/** An extent: fixed, known only at run time, or the name of a dimension of the arguments. */
export type Extent = number | Size | string;

export function refuseAsNumber(what: string, advice: string): never {
  return fail(`${what} has no value until the program runs, so it is no JavaScript number: ${advice}`);
}

/** An extent that is known only at run time. It serves in shapes, and as an operand. */
export class Size {
  /** An expression over named dimensions, or a function that reads as int32 what one value carries for itself. */
  constructor(readonly source: Expr | (() => Atom)) {}

  add(other: Extent): number | Size {
    return this.combine(add, "add", other);
  }

  sub(other: Extent): number | Size {
    return this.combine(sub, "subtract", other);
  }

  mul(other: Extent): number | Size {
    return this.combine(mul, "multiply", other);
  }

  floorDiv(other: Extent): number | Size {
    return this.combine(floorDiv, "floor_divide", other);
  }

  toString(): string {
    return typeof this.source === "function" ? "?" : printExpr(this.source);
  }

  [Symbol.toPrimitive](hint: string): string {
    return hint === "string" ? this.toString() : refuseAsNumber(`the extent ${this}`, "use its methods, such as mul");
  }

  private combine(operation: (a: Expr, b: Expr) => Expr, op: string, extent: Extent): number | Size {
    const other = sizeOf(extent);
    if (typeof this.source !== "function" && typeof other.source !== "function")
      return extentOf(simplified(operation(this.source, other.source)));
    return new Size(() => recording().operate(op, [sizeAtom(this, "int32"), sizeAtom(other, "int32")], {}));
  }
}

export const extentOf = (e: Expr): number | Size => constantOf(e) ?? new Size(e);

export function sizeOf(extent: Extent): Size {
  if (extent instanceof Size) return extent;
  if (typeof extent === "string")
    return recording().sizes.has(extent) ? new Size(size(extent)) : fail(`no argument has a dimension named ${extent}`);
  return Number.isSafeInteger(extent)
    ? new Size(int(extent))
    : fail(`expected a whole number, got ${showValue(extent)}`);
}

/** As a tensor of rank 0. */
export function sizeAtom({ source }: Size, dtype: DType): Atom {
  if (typeof source !== "function") return recording().operate("size_values", [], { values: [source], dtype });
  return dtype === "int32" ? source() : recording().operate("cast", [source()], { dtype });
}

export type SizedAttribute = AttributeValue | Size | readonly SizedAttribute[];
export type SizedAttributes = Readonly<Record<string, SizedAttribute>>;

/** Calls an operator. An extent that no expression gives becomes a `?` among the attributes, and one more operand. */
export function operateWithSizes(op: string, args: readonly Atom[], given: SizedAttributes): Atom {
  const operands = [...args];
  const attrs = mapAttributes(given as Record<string, AttributeValue>, (leaf: SizedAttribute) => {
    if (!(leaf instanceof Size)) return leaf as AttributeValue;
    if (typeof leaf.source !== "function") return constantOf(leaf.source) ?? leaf.source;
    operands.push(leaf.source());
    return "?";
  });
  return recording().operate(op, operands, attrs);
}
