// The heap, as loop IR. Blocks come in size classes: steps of 16 bytes up to 256, and then four steps to each
// doubling. Each class has a list of free blocks, linked through their first slot and refilled from the top of the
// heap, which starts afresh on every run. A block whose size is a multiple of 64 is aligned to 64.
import {
  add,
  and,
  bitcast,
  cast,
  div,
  type Expr,
  eq,
  gt,
  int,
  type LoopFunction,
  le,
  literal,
  load,
  max,
  mul,
  ne,
  not,
  offset,
  or,
  type ScalarType,
  StatementBuilder,
  select,
  shl,
  shr,
  sub,
  type Variable,
  variable,
  WORKSPACE,
} from "@residua/ir-core";
import { ALIGNMENT, HEADER, MOST_TENSOR_BYTES, RECORD, SLOT_BYTES } from "@residua/runtime";
import { int32, loadAt, NULL, storeAt } from "../records.js";
import type { Workspace } from "./workspace.js";

const STEP = 16;
const SMALL_CLASSES = 16;
const CLASSES = SMALL_CLASSES + 4 * (31 - 8) + 1;
/** Small blocks are cut this many bytes at a time. */
const BATCH_BYTES = 2048;
const GROWTH_BYTES = 1 << 18;
/** The count of a record with one reference. */
const ONE = 2;

const countOf = (record: Expr) => loadAt("int32", record, RECORD.count);
const roundUp = (bytes: Expr, to: number) => and(add(bytes, to - 1), -to);

function define(
  name: string,
  params: Variable[],
  results: ScalarType[],
  write: (code: StatementBuilder) => void,
): LoopFunction {
  const code = new StatementBuilder();
  write(code);
  return { name, params, results: results.map((type) => ({ type, lanes: 1 })), body: code.statements, inline: "never" };
}

export class Heap {
  private used = false;

  /** The heap ends below `limit`, an offset in the workspace. */
  constructor(
    private readonly workspace: Workspace,
    private readonly limit: number,
  ) {}

  get isUsed(): boolean {
    return this.used;
  }

  private get lists(): Expr {
    this.used = true;
    return this.workspace.shared("free lists", CLASSES * SLOT_BYTES);
  }

  reset(code: StatementBuilder): void {
    code.emit({ kind: "clear", to: this.lists, bytes: int(CLASSES * SLOT_BYTES) });
    storeAt(code, WORKSPACE, HEADER.heapEnd, loadAt("int64", WORKSPACE, HEADER.heapStart));
  }

  private call(code: StatementBuilder, name: string, args: readonly Expr[]): Variable {
    this.used = true;
    const block = variable("block", "address");
    code.call(name, args, [block]);
    return block;
  }

  private take(code: StatementBuilder, sizeClass: Expr): Expr {
    const block = code.mutable("block", load("address", this.lists, sizeClass));
    code.if(eq(block, NULL), () => code.assign(block, this.call(code, "heap_refill", [sizeClass])));
    code.store(this.lists, sizeClass, loadAt("address", block, 0));
    return block;
  }

  private give(code: StatementBuilder, block: Expr, sizeClass: Expr): void {
    storeAt(code, block, 0, load("address", this.lists, sizeClass));
    code.store(this.lists, sizeClass, block);
  }

  private classOf(block: Expr): Expr {
    return cast("index", loadAt("int32", block, RECORD.sizeClass));
  }

  /** A block with nothing written in it, unless it is large. */
  allocate(code: StatementBuilder, bytes: number): Expr {
    if (bytes > SMALL_CLASSES * STEP) return this.allocateAligned(code, literal("float64", bytes));
    return this.take(code, int(Math.ceil(bytes / STEP)));
  }

  /** Frees a block that `allocate` gave, and nothing that it points to. */
  free(code: StatementBuilder, block: Expr, bytes: number): void {
    this.give(
      code,
      block,
      bytes > SMALL_CLASSES * STEP ? code.let("class", this.classOf(block)) : int(Math.ceil(bytes / STEP)),
    );
  }

  /** A record with one reference, whose slots are still to be written. */
  allocateRecord(code: StatementBuilder, bytes: number, tag: number, pointers: number): Expr {
    const record = this.allocate(code, bytes);
    const pair = (low: number, high: number) => literal("int64", BigInt(low) + (BigInt(high) << 32n));
    storeAt(code, record, RECORD.count, pair(ONE, tag));
    storeAt(
      code,
      record,
      RECORD.pointers,
      bytes > SMALL_CLASSES * STEP ? int32(pointers) : pair(pointers, Math.ceil(bytes / STEP)),
    );
    return record;
  }

  /** An aligned record with one reference and no pointers. `bytes` is a float64, so that no size can wrap. */
  allocateAligned(code: StatementBuilder, bytes: Expr): Expr {
    return this.call(code, "heap_allocate", [bytes]);
  }

  isUnique(record: Expr): Expr {
    return eq(countOf(record), ONE);
  }

  /** Adds references, or takes away some that are not the last. */
  retain(code: StatementBuilder, record: Expr, times = 1): void {
    if (times !== 0) storeAt(code, record, RECORD.count, add(countOf(record), times * ONE));
  }

  release(code: StatementBuilder, record: Expr): void {
    this.used = true;
    code.if(
      this.isUnique(record),
      () => code.call("heap_destroy", [record]),
      () => this.retain(code, record, -1),
    );
  }

  private refill(): LoopFunction {
    const sizeClass = variable("class");
    return define("heap_refill", [sizeClass], ["address"], (code) => {
      const wide = cast("int64", sizeClass);
      const large = code.let("large", sub(wide, SMALL_CLASSES + 1));
      const bytes = code.let(
        "bytes",
        select(le(wide, SMALL_CLASSES), mul(wide, STEP), shl(add(and(large, 3), 5), add(shr(large, 2), 6))),
      );
      const count = code.let("count", max(div(BATCH_BYTES, bytes), 1));
      const start = code.let("start", loadAt("int64", WORKSPACE, HEADER.heapEnd));
      const end = code.let("end", add(start, roundUp(mul(count, bytes), ALIGNMENT)));
      const fail = (cause: string) => () =>
        this.workspace.fail(code, `out of memory: ${cause}`, undefined, new Map([["the need", end]]));
      code.if(gt(end, this.limit), fail(`a run may use at most ${this.limit} bytes`));
      const reserved = variable("reserved", "bool");
      code.emit({ kind: "reserve", bytes: roundUp(add(end, ALIGNMENT), GROWTH_BYTES), result: reserved });
      code.if(not(reserved), fail("the machine has no more bytes to give"));
      storeAt(code, WORKSPACE, HEADER.heapEnd, end);
      // Each half fits an index on every target.
      const half = code.let("half", cast("index", shr(start, 1)));
      const first = code.let("first", offset(offset(WORKSPACE, half), half));
      const block = code.mutable("block", first);
      code.range("i", 1, cast("index", count), () => {
        const next = code.let("next", offset(block, cast("index", bytes)));
        storeAt(code, block, 0, next);
        code.assign(block, next);
      });
      storeAt(code, block, 0, NULL);
      code.emit({ kind: "return", values: [first] });
    });
  }

  private allocator(): LoopFunction {
    const wanted = variable("bytes", "float64");
    return define("heap_allocate", [wanted], ["address"], (code) => {
      const reason = `out of memory: a tensor can take at most ${MOST_TENSOR_BYTES} bytes`;
      code.if(or(gt(wanted, MOST_TENSOR_BYTES + 2 ** 10), le(wanted, 0)), () =>
        this.workspace.fail(code, reason, undefined, new Map([["the need", wanted]])),
      );
      const bytes = code.let("bytes", roundUp(cast("int32", wanted), ALIGNMENT));
      // A float's exponent and first two bits of fraction count the quarter doublings.
      const quarters = cast("int32", shr(bitcast("int64", cast("float64", sub(bytes, 1))), 50));
      const large = sub(quarters, 4 * (1023 + 8) - SMALL_CLASSES - 1);
      const sizeClass = code.let("class", select(le(bytes, SMALL_CLASSES * STEP), div(bytes, STEP), large));
      const block = this.take(code, code.let("list", cast("index", sizeClass)));
      storeAt(code, block, RECORD.count, int32(ONE));
      storeAt(code, block, RECORD.pointers, int32(0));
      storeAt(code, block, RECORD.sizeClass, sizeClass);
      code.emit({ kind: "return", values: [block] });
    });
  }

  /** Frees a record and all that only it refers to. Those still to do are linked through their counts. */
  private destroyer(): LoopFunction {
    const root = variable("root", "address");
    return define("heap_destroy", [root], [], (code) => {
      const doomed = code.mutable("doomed", root);
      storeAt(code, root, 0, NULL);
      code.while(ne(doomed, NULL), () => {
        const record = code.let("record", doomed);
        code.assign(doomed, loadAt("address", record, 0));
        code.range("i", 0, cast("index", loadAt("int32", record, RECORD.pointers)), (i) => {
          const child = code.let("child", load("address", offset(record, int(RECORD.slots)), i));
          const doom = () => {
            storeAt(code, child, 0, doomed);
            code.assign(doomed, child);
          };
          code.if(this.isUnique(child), doom, () => this.retain(code, child, -1));
        });
        this.give(code, record, code.let("class", this.classOf(record)));
      });
    });
  }

  functions(): LoopFunction[] {
    return this.used ? [this.refill(), this.allocator(), this.destroyer()] : [];
  }
}
