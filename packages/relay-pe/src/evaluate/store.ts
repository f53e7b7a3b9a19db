// A cell that has not escaped is virtual: its reads and writes leave no code, and nothing unknown can touch it. It
// is written only in the block that made it, since a write under a run-time branch makes it real. Of a real cell the
// store remembers the last content seen, until something that may write it has run.
import { type Binding, type Type, UNIT } from "@residua/ir-core";
import { type Emitter, isInScope } from "./emitter.js";
import type { Cell, Dynamic, Partial } from "./partial.js";
import type { Residualiser } from "./residualise.js";

const isVirtual = (cell: Partial): cell is Cell => cell.kind === "cell" && !isInScope(cell.real);
const realOf = (cell: Partial): Dynamic => (cell.kind === "cell" ? cell.real! : (cell as Dynamic));

export class Store {
  /** The time of the last write to any real cell, and of the last one that may have reached any of them. */
  private lastWrite = 0;
  private lastUnknownWrite = 0;

  constructor(
    private readonly emitter: Emitter,
    private readonly residualiser: Residualiser,
  ) {}

  /** Code that the evaluator does not follow has run. */
  forget(): void {
    this.lastWrite = this.lastUnknownWrite = ++this.emitter.clock.now;
  }

  read(cell: Partial, { local, span }: Binding): Partial {
    if (isVirtual(cell)) return cell.content;
    const real = realOf(cell);
    const { held } = real;
    // Cells made here differ from each other. One from elsewhere may be any of them.
    if (held?.scope.open && held.time >= (cell === real ? this.lastWrite : this.lastUnknownWrite)) return held.value;
    const { content } = real.type as Extract<Type, { kind: "ref" }>;
    const value = this.emitter.emit({ kind: "refRead", cell: real.atom }, content, local.name, span);
    this.remember(real, value);
    return value;
  }

  write(cell: Partial, value: Partial, { span }: Binding): void {
    const { emitter, residualiser } = this;
    if (isVirtual(cell) && cell.home === emitter.scope) {
      const before = cell.content;
      cell.content = value;
      emitter.onRollback(() => {
        cell.content = before;
      });
      return;
    }
    emitter.emit({ kind: "refWrite", cell: residualiser.atom(cell), value: residualiser.atom(value) }, UNIT, "t", span);
    if (cell.kind === "dynamic") this.forget();
    else this.lastWrite = ++emitter.clock.now;
    this.remember(realOf(cell), value);
  }

  private remember(cell: Dynamic, value: Partial): void {
    cell.held = { value, scope: this.emitter.scope, time: this.emitter.clock.now };
  }
}
