import { type Expr, int, offset, type StatementBuilder, type Variable, WORKSPACE } from "@residua/ir-core";
import { alignUp, type Stretch, Stretches } from "@residua/runtime";

/** Plans fixed places for tensors whose lives are known at compile time: an allocator that runs while code is emitted. */
export class Arena {
  bytes = 0;
  private readonly stretches = new Stretches();
  private readonly declarations: { readonly statement: { value: Expr }; readonly start: number }[] = [];

  take(bytes: number): Stretch {
    const stretch = this.stretches.take(alignUp(bytes));
    this.bytes = Math.max(this.bytes, stretch.end);
    return stretch;
  }

  free(stretch: Stretch): void {
    this.stretches.free(stretch);
  }

  /** Declares `address`. Its value is filled in by `placeAt`. */
  declare(code: StatementBuilder, address: Variable, { start }: Stretch): void {
    const statement = { kind: "let" as const, variable: address, value: WORKSPACE as Expr, mutable: false };
    this.declarations.push({ statement, start });
    code.emit(statement);
  }

  placeAt(base: number): void {
    for (const { statement, start } of this.declarations) statement.value = offset(WORKSPACE, int(base + start));
  }
}
