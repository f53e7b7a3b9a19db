import { type Label, type ValueType, type Variable, variable } from "@residua/ir-core";
import type { ByteWriter } from "../binary/byte-writer.js";
import { NO_RESULT, VALUE_CODES, type WasmType } from "../binary/module.js";
import { type Family, type Opcodes, opcodes } from "../binary/opcodes.js";
import type { Linker } from "../linker.js";
import { wasmTypeOf } from "./shapes.js";

/** The state of one function while its instructions are written: its locals, and the blocks that are open. */
export class Frame {
  private readonly opcodes: Opcodes = opcodes();
  private readonly slots = new Map<Variable, number>();
  private readonly free: Record<WasmType, number[]> = { i32: [], i64: [], f32: [], f64: [], v128: [] };
  private depth = 0;
  private zerosSlot: number | undefined;
  /** Parameters included. */
  readonly locals: WasmType[] = [];
  /** The scalars whose local is a vector, with the value in every lane. */
  readonly splatted: Set<Variable> = new Set();
  /** The places in `code` of the two halves of each vector multiply-add that is not fused. */
  readonly fusable: number[] = [];
  /** For each label, the open blocks that its two jumps go to. */
  readonly labels: Map<Label, { readonly break: number; readonly continue: number }> = new Map();
  /** The calls being written in place, each with the block that its `return` leaves. */
  readonly inlined: { readonly name: string; readonly exit: number }[] = [];

  constructor(
    readonly linker: Linker,
    readonly code: ByteWriter,
    readonly results: readonly ValueType[],
  ) {}

  has(family: Family, name: string): boolean {
    return this.opcodes[family].has(name);
  }

  op(family: Family, name: string, immediate?: number): void {
    const opcode = this.opcodes[family].get(name);
    if (opcode === undefined) throw new Error(`WebAssembly has no instruction ${family}.${name}`);
    if (opcode > 0xff) {
      this.code.byte(opcode >> 16);
      this.code.unsigned(opcode & 0xffff);
    } else this.code.byte(opcode);
    if (immediate !== undefined) this.code.unsigned(immediate);
  }

  /** An instruction that reaches `width` bytes of memory, `offset` past the address on the stack. */
  access(family: Family, name: string, width: number, offset: number): void {
    this.op(family, name, 31 - Math.clz32(width));
    this.code.unsigned(offset);
  }

  int32(value: number): void {
    this.op("i32", "const");
    this.code.signed32(value);
  }

  declare(declared: Variable): number {
    const type = this.splatted.has(declared) ? "v128" : wasmTypeOf(declared);
    const slot = this.free[type].pop() ?? this.locals.push(type) - 1;
    this.slots.set(declared, slot);
    return slot;
  }

  /** Declares a variable that takes the value on the stack. */
  define(declared: Variable): void {
    this.op("local", "set", this.declare(declared));
  }

  /** A vector local that is never written. Reading it takes two bytes, where a constant takes eighteen. */
  zeros(): number {
    this.zerosSlot ??= this.locals.push("v128") - 1;
    return this.zerosSlot;
  }

  temporary({ type, lanes }: ValueType): Variable {
    const held = variable("", type, lanes);
    this.define(held);
    return held;
  }

  release(dead: Variable): void {
    const slot = this.slot(dead);
    this.free[this.locals[slot]!].push(slot);
    this.slots.delete(dead);
  }

  slot(used: Variable): number {
    const slot = this.slots.get(used);
    if (slot === undefined) throw new Error(`${used.name} is used outside its scope`);
    return slot;
  }

  /** Gives the block's number, for `jump`. */
  open(kind: "block" | "loop" | "if", results: readonly ValueType[] = []): number {
    this.op("", kind);
    if (results.length > 1) this.code.signed32(this.linker.signature([], results));
    else this.code.byte(results[0] ? VALUE_CODES[wasmTypeOf(results[0])] : NO_RESULT);
    return ++this.depth;
  }

  close(): void {
    this.op("", "end");
    this.depth--;
  }

  jump(kind: "br" | "br_if", block: number): void {
    this.op("", kind, this.depth - block);
  }

  /** One of two values, by the condition on the stack. */
  branch(result: ValueType, ifTrue: () => void, ifFalse: () => void): void {
    this.open("if", [result]);
    ifTrue();
    this.op("", "else");
    ifFalse();
    this.close();
  }
}
