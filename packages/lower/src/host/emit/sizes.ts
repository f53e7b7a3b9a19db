import {
  binary,
  cast,
  type Expr,
  forEachPart,
  mapChildren,
  mapStatement,
  refuse,
  type Statement,
} from "@residua/ir-core";

/** What each size stands for in the code. */
export class Sizes {
  private readonly values = new Map<string, Expr>();

  define(name: string, value: Expr): void {
    this.values.set(name, value);
  }

  /** `e` with no size in it. */
  readonly resolve = (e: Expr): Expr => {
    if (e.kind !== "size") return mapChildren(e, this.resolve);
    return (
      this.values.get(e.name) ??
      refuse(`nothing fixes the dimension ${e.name}: it must stand alone as an extent of a parameter of @main`)
    );
  };

  readonly resolveAll = (statements: readonly Statement[]): readonly Statement[] =>
    statements.map((statement) => mapStatement(statement, this.resolve, this.resolveAll));

  /** An index expression as a float64, which does not overflow where the sizes are too large. */
  widen(e: Expr): Expr {
    const isExact = e.kind === "binary" && ["add", "sub", "mul", "max", "min"].includes(e.op);
    return isExact ? binary(e.op, this.widen(e.a), this.widen(e.b)) : cast("float64", this.resolve(e));
  }

  /** The sizes in `e` by name, for an error message. */
  named(e: Expr): Map<string, Expr> {
    const found = new Map<string, Expr>();
    forEachPart(e, (part) => {
      if (part.kind === "size") found.set(part.name, this.resolve(part));
    });
    return found;
  }
}
