import { type Expr, int, offset, type StatementBuilder, type Variable, WORKSPACE } from "@residua/ir-core";
import { alignUp } from "@residua/runtime";

export interface Stretch {
  start: number;
  end: number;
}

/**
 * Plans fixed places for tensors whose lives are known at compile time. It is an allocator that runs while code is
 * emitted: the smallest gap that fits, with neighbours joined as they are freed.
 */
export class Arena {
  bytes = 0;
  /** In order, and never touching. */
  private readonly gaps: Stretch[] = [];
  private readonly declarations: { readonly statement: { value: Expr }; readonly start: number }[] = [];

  take(wanted: number): Stretch {
    const bytes = alignUp(wanted);
    const room = (gap: Stretch) => gap.end - gap.start;
    let best: Stretch | undefined;
    for (const gap of this.gaps) if (room(gap) >= bytes && (!best || room(gap) < room(best))) best = gap;
    if (!best && this.gaps.at(-1)?.end === this.bytes) best = this.gaps.at(-1);
    const start = best?.start ?? this.bytes;
    this.bytes = Math.max(this.bytes, start + bytes);
    if (best && room(best) > bytes) best.start += bytes;
    else if (best) this.gaps.splice(this.gaps.indexOf(best), 1);
    return { start, end: start + bytes };
  }

  free({ start, end }: Stretch): void {
    if (start === end) return;
    const at = this.gaps.findLastIndex((gap) => gap.start < start) + 1;
    const before = this.gaps[at - 1]?.end === start ? this.gaps[at - 1] : undefined;
    const after = this.gaps[at]?.start === end ? this.gaps[at] : undefined;
    const joined = { start: before?.start ?? start, end: after?.end ?? end };
    this.gaps.splice(before ? at - 1 : at, (before ? 1 : 0) + (after ? 1 : 0), joined);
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
