import type { Machine } from "../machine/machine.js";
import { ARRAYS, type DType, type Elements } from "./dtypes.js";

/** A machine's memory, read and written at offsets in `machine.bytes`. */
export class Memory {
  readonly workspace: number;
  private bytes: Uint8Array | undefined;
  private words!: Uint32Array;

  constructor(readonly machine: Machine) {
    this.workspace = machine.workspaceOffset;
    this.follow();
  }

  /** Catches up with growth. */
  follow(): void {
    const { bytes } = this.machine;
    if (bytes === this.bytes) return;
    this.bytes = bytes;
    this.words = new Uint32Array(bytes.buffer, bytes.byteOffset, Math.floor(bytes.length / 4));
  }

  word(at: number): number {
    return this.words[at >>> 2]!;
  }

  setWord(at: number, value: number): void {
    this.words[at >>> 2] = value;
  }

  setSlot(at: number, value: number): void {
    this.setWord(at, value);
    this.setWord(at + 4, value / 2 ** 32);
  }

  /** Memory is under 4 GiB, so the low half of an address tells where it points. */
  pointer(at: number): number {
    return (this.word(at) - this.machine.base) >>> 0;
  }

  setPointer(at: number, target: number): void {
    this.setSlot(at, this.machine.base + target);
  }

  view(dtype: DType, at: number, count: number): Elements {
    const { buffer, byteOffset } = this.bytes!;
    return new ARRAYS[dtype](buffer as ArrayBuffer, byteOffset + at, count);
  }
}
