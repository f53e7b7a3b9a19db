// Emits a procedure as loop IR, with reference counts made explicit. Calls are still plain calls, recursive or not.
import {
  descend,
  type Expr,
  int,
  literal,
  load,
  mul,
  ne,
  not,
  offset,
  runWork,
  type Statement,
  StatementBuilder,
  type Variable,
  WORKSPACE,
  type Work,
} from "@residua/ir-core";
import { HEADER, RECORD, recordBytes } from "@residua/runtime";
import { type Branch, type Call, type Instruction, isRecord } from "../flow.js";
import { analyseLiveness, handedTo, type LiveBlock, type LiveInstruction, type Liveness } from "../liveness.js";
import { extentOffset, int32, loadAt, NULL, offsetsOf, storeAt, typesOf, zeroOf } from "../records.js";
import type { Arena } from "./arena.js";
import { inRegisters, receive, send } from "./convention.js";
import { describeTensor, Holdings, tensorHeadBytes } from "./holdings.js";
import { findInPlace, type InPlace } from "./in-place.js";
import type { ProgramState } from "./program-state.js";
import { emitRegion, type Lifetime } from "./region.js";
import { emitRemembered } from "./remembered.js";

type Of<Kind extends Instruction["kind"]> = Extract<Instruction, { kind: Kind }>;

export class ProcedureEmitter {
  private readonly code = new StatementBuilder();
  private readonly holdings: Holdings;
  private readonly liveness: Liveness;
  private inPlace: InPlace | undefined;

  /** The entry runs once, so its arena is its own and it leaves its results in memory. All others share an arena. */
  constructor(
    private readonly state: ProgramState,
    body: readonly Instruction[],
    arena: Arena,
    private readonly isEntry: boolean,
  ) {
    this.holdings = new Holdings(this.code, state.heap, arena);
    this.liveness = analyseLiveness(body);
  }

  private lifetimeOf(result: Variable): Lifetime {
    const { escaping, returned, acrossCalls } = this.liveness;
    if (escaping.has(result)) return "counted";
    if (this.isEntry) return returned.has(result) ? "returned" : "planned";
    return returned.has(result) || acrossCalls.has(result) ? "counted" : "planned";
  }

  private storeFields(record: Expr, values: readonly Expr[]): void {
    for (const [i, bytes] of offsetsOf(typesOf(values)).entries()) storeAt(this.code, record, bytes, values[i]!);
  }

  private constant({ result, tensor }: Of<"constant">): void {
    const { code, holdings, state } = this;
    const elements = state.library.constantAddress(tensor);
    if (!isRecord(result)) {
      holdings.declare(result, load(tensor.dtype, elements, int(0)));
      return;
    }
    holdings.declareImmortal(result, offset(WORKSPACE, int(state.workspace.claim(extentOffset(tensor.shape.length)))));
    describeTensor(code, result, elements, tensor.shape);
  }

  private buffer({ result, bytes }: Of<"buffer">): void {
    const { code, holdings } = this;
    const head = tensorHeadBytes(0);
    holdings.declare(result, this.state.heap.allocateAligned(code, literal("float64", head + bytes)));
    describeTensor(code, result, offset(result, int(head)), []);
    holdings.own([result]);
  }

  private fill({ buffer, at, value, bytes }: Of<"fill">): void {
    const { code, holdings } = this;
    const to = offset(holdings.elementsOf(buffer), mul(at, bytes));
    if (isRecord(value)) code.emit({ kind: "copy", to, from: holdings.elementsOf(value), bytes: int(bytes) });
    else code.store(to, 0, value);
  }

  private construct({ result, tag: maker, fields }: Of<"construct">): void {
    const { code, holdings, state } = this;
    const tag = typeof maker === "number" ? maker : state.dispatchers.tagOf(maker);
    if (typeof maker !== "number") state.reached.add(maker.procedure);
    if (fields.length === 0) {
      holdings.declareImmortal(result, state.workspace.shared(`tag ${tag}`, recordBytes(0)));
      storeAt(code, result, RECORD.tag, int32(tag));
      return;
    }
    holdings.declare(
      result,
      state.heap.allocateRecord(code, recordBytes(fields.length), tag, fields.filter(isRecord).length),
    );
    this.storeFields(result, fields);
    holdings.own([result]);
  }

  /** Where it has the only reference to a record that it is done with, it moves the fields out and frees the shell. */
  private unpack({ record, results }: Of<"unpack">, { last, unused }: LiveInstruction): void {
    const { code, holdings } = this;
    const { heap } = this.state;
    const offsets = offsetsOf(typesOf(results));
    for (const [i, result] of results.entries())
      if (!unused.has(result) || isRecord(result)) holdings.declare(result, loadAt(result.type, record, offsets[i]!));
    const pointers = results.filter(isRecord);
    const kept = pointers.filter((result) => !unused.has(result));
    if (holdings.immortal.has(record)) {
      for (const result of kept) holdings.immortal.add(result);
      return;
    }
    holdings.own(kept);
    const share = () => {
      for (const result of kept) heap.retain(code, result);
    };
    if (!last.includes(record as Variable) || !holdings.owned.delete(record as Variable)) {
      share();
      return;
    }
    const dismantle = () => {
      for (const result of pointers) if (unused.has(result)) heap.release(code, result);
      heap.free(code, record, recordBytes(results.length));
    };
    code.if(heap.isUnique(record), dismantle, () => {
      share();
      heap.retain(code, record, -1);
    });
  }

  /** Puts `values` in a cell, and then lets go of what it held. */
  private replace(cell: Expr, values: readonly Expr[]): void {
    const { code } = this;
    const former = values.filter(isRecord).map((_, i) => code.let("former", loadAt("address", cell, recordBytes(i))));
    this.storeFields(cell, values);
    for (const record of former) code.if(ne(record, NULL), () => this.state.heap.release(code, record));
  }

  private finish(values: readonly Expr[]): void {
    const { code } = this;
    if (this.isEntry) this.storeFields(offset(WORKSPACE, int(HEADER.results)), values);
    code.emit({ kind: "return", values: this.isEntry ? [] : send(code, this.state.workspace, values) });
  }

  private call({ callee, args, results }: Call, { isTail, unused }: LiveInstruction): void {
    const { code, state, holdings } = this;
    state.reached.add(callee);
    code.call(callee.name, send(code, state.workspace, args), inRegisters(results));
    if (isTail && !this.isEntry) {
      code.emit({ kind: "return", values: inRegisters(results) });
      return;
    }
    receive(code, state.workspace, results);
    if (isTail) this.finish(results);
    else {
      holdings.own(results);
      holdings.release(unused);
    }
  }

  private *branch({ selector, results }: Branch, { arms, last, unused, isTail }: LiveInstruction): Work<void> {
    const { code, holdings } = this;
    if (!isTail)
      for (const variable of results) code.emit({ kind: "let", variable, value: zeroOf(variable.type), mutable: true });
    // A tensor at a fixed place keeps it through every arm.
    const handed = last.filter((variable) => !holdings.planned.has(variable) && holdings.owned.delete(variable));
    const [outer, owned] = [code.statements, holdings.owned];
    const cases: Statement[][] = [];
    for (const arm of arms) {
      code.statements = [];
      holdings.owned = new Set(handed);
      holdings.release(handed.filter((variable) => !arm.free.has(variable)));
      yield* descend(this.block(arm, results));
      cases.push(code.statements);
    }
    [code.statements, holdings.owned] = [outer, owned];
    if (selector.type === "bool") code.emit({ kind: "if", condition: selector, ifTrue: cases[0]!, ifFalse: cases[1]! });
    else if (cases.length > 0) code.emit({ kind: "switch", selector, cases });
    else this.state.workspace.fail(code, "a function was called that was never made");
    if (isTail) return;
    holdings.own(results);
    holdings.release(unused);
  }

  private straight(live: LiveInstruction, yields: readonly Variable[]): void {
    const { code, holdings, state } = this;
    const { sizes } = state;
    const { instruction } = live;
    switch (instruction.kind) {
      case "let":
        holdings.declare(instruction.result, sizes.resolve(instruction.value));
        if (isRecord(instruction.result)) holdings.immortal.add(instruction.result);
        break;
      case "size":
        sizes.define(instruction.size.name, code.let("extent", instruction.value));
        break;
      case "check": {
        const { condition, reason, span, details = [] } = instruction;
        const fail = () => state.workspace.fail(code, reason, span, new Map([...details, ...sizes.named(condition)]));
        code.if(not(sizes.resolve(condition)), fail);
        break;
      }
      case "constant":
        this.constant(instruction);
        break;
      case "operators":
        if (instruction.isRemembered) emitRemembered(state, code, holdings, live);
        else
          emitRegion(
            state,
            code,
            holdings,
            live,
            (result) => this.lifetimeOf(result),
            this.inPlace?.region === live ? this.inPlace : undefined,
          );
        break;
      case "buffer":
        this.buffer(instruction);
        break;
      case "fill":
        this.fill(instruction);
        break;
      case "construct":
        this.construct(instruction);
        break;
      case "unpack":
        this.unpack(instruction, live);
        break;
      case "write":
        this.replace(instruction.cell, instruction.values);
        break;
      case "vacate":
        this.replace(instruction.cell, new Array<Expr>(instruction.pointers).fill(NULL));
        break;
      case "call":
        this.call(instruction, live);
        break;
      case "yield":
        for (const [i, value] of instruction.values.entries()) code.assign(yields[i]!, value);
        break;
      case "return":
        this.finish(instruction.values);
        break;
    }
  }

  private *block({ instructions }: LiveBlock, yields: readonly Variable[]): Work<void> {
    for (const live of instructions) {
      const { instruction, last } = live;
      this.holdings.handOver(handedTo(instruction), last);
      if (instruction.kind === "branch") yield* this.branch(instruction, live);
      else this.straight(live, yields);
      this.holdings.release(last);
    }
  }

  /** Lets the entry write its first `count` results over the `args` in the same places. */
  overwriting(args: readonly Variable[], count: number): this {
    this.inPlace = findInPlace(this.liveness.body, args, count);
    return this;
  }

  emit(params: readonly Variable[]): Statement[] {
    const { body } = this.liveness;
    receive(this.code, this.state.workspace, params);
    this.holdings.own(params);
    this.holdings.release(params.filter((param) => !body.free.has(param)));
    runWork(this.block(body, []));
    return this.code.statements;
  }
}
