import { type Expr, int, offset, type StatementBuilder, type Variable, WORKSPACE } from "@residua/ir-core";
import { alignUp, type Stretch, Stretches } from "@residua/runtime";

/** Threads share out no smaller tensor, and a larger one has left the caches before its memory is used again. */
const SHARED_BYTES = { least: 8 << 10, most: 16 << 20 };
const BERTHS_PER_DOUBLING = 4;
const room = (stretch: Stretch) => stretch.end - stretch.start;

/**
 * Plans fixed places for tensors whose lives are known at compile time: an allocator that runs while code is emitted.
 *
 * Threads split a tensor by its rows, and writing memory that another core wrote last can cost more than the work. So
 * with threads, tensors take turns in the middle of berths that are never cut or joined: each core keeps its own side.
 */
export class Arena {
  bytes = 0;
  private readonly stretches = new Stretches();
  private readonly berths = new Map<Stretch, Stretch>();
  private readonly freeBerths: Stretch[] = [];
  private readonly declarations: { readonly statement: { value: Expr }; readonly start: number }[] = [];

  constructor(private readonly threads: number) {}

  private cut(bytes: number): Stretch {
    const stretch = this.stretches.take(bytes);
    this.bytes = Math.max(this.bytes, stretch.end);
    return stretch;
  }

  take(wanted: number): Stretch {
    const bytes = alignUp(wanted);
    if (this.threads === 1 || bytes < SHARED_BYTES.least || bytes > SHARED_BYTES.most) return this.cut(bytes);
    let berth: Stretch | undefined;
    for (const free of this.freeBerths) if (room(free) >= bytes && (!berth || room(free) <= room(berth))) berth = free;
    if (berth) this.freeBerths.splice(this.freeBerths.indexOf(berth), 1);
    const step = 2 ** Math.floor(Math.log2(bytes)) / BERTHS_PER_DOUBLING;
    berth ??= this.cut(alignUp(bytes, step));
    const start = berth.start + alignUp(Math.floor((room(berth) - bytes) / 2));
    const stretch = { start, end: start + bytes };
    this.berths.set(stretch, berth);
    return stretch;
  }

  free(stretch: Stretch): void {
    const berth = this.berths.get(stretch);
    if (berth) this.freeBerths.push(berth);
    else this.stretches.free(stretch);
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
