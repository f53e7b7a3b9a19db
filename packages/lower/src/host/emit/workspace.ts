import { cast, type Expr, FALSE, int, offset, type Span, type StatementBuilder, WORKSPACE } from "@residua/ir-core";
import { alignUp, type Failure, HEADER, MOST_DETAILS, recordBytes, SLOT_BYTES } from "@residua/runtime";
import { int32, storeAt } from "../records.js";

/** The part of the workspace that is laid out at compile time, and the failures that are reported through it. */
export class Workspace {
  readonly failures: Failure[] = [];
  private readonly places = new Map<string, number>();
  private readonly flags: number[] = [];
  private end: number;

  constructor(resultSlots: number) {
    this.end = HEADER.results + recordBytes(resultSlots);
  }

  get bytes(): number {
    return alignUp(this.end);
  }

  /** The offset of `bytes` that nothing else uses. */
  claim(bytes: number, alignment: number = SLOT_BYTES): number {
    const at = alignUp(this.end, alignment);
    this.end = at + bytes;
    return at;
  }

  /** The offset of a bool that is false at the start of each run. */
  claimFlag(): number {
    this.flags.push(this.claim(SLOT_BYTES));
    return this.flags.at(-1)!;
  }

  resetFlags(code: StatementBuilder): void {
    for (const flag of this.flags) storeAt(code, WORKSPACE, flag, FALSE);
  }

  /** The same memory for every use of one `key`. */
  shared(key: string, bytes: number): Expr {
    const at = this.places.get(key) ?? this.claim(bytes);
    this.places.set(key, at);
    return offset(WORKSPACE, int(at));
  }

  /** Ends the run with an error that shows the values of `details`. */
  fail(code: StatementBuilder, reason: string, span?: Span, details: ReadonlyMap<string, Expr> = new Map()): void {
    const shown = [...details].slice(0, MOST_DETAILS);
    for (const [i, [, value]] of shown.entries())
      storeAt(code, WORKSPACE, HEADER.details + i * SLOT_BYTES, cast("float64", value));
    storeAt(code, WORKSPACE, HEADER.failure, int32(this.failures.length));
    this.failures.push({ reason, span, details: shown.map(([name]) => name) });
    code.emit({ kind: "abort" });
  }
}
