import { byteWidth, CONSTANTS, type Expr, int, offset, type Tensor } from "@residua/ir-core";
import { alignUp } from "@residua/runtime";
import { estimateCount } from "../extent.js";

/** Writes a constant in the order that a kernel reads it. Both arrays are aligned to 8 bytes. */
export type Arrange = (source: Uint8Array, destination: Uint8Array) => void;

interface Entry {
  readonly offset: number;
  readonly bytes: number;
  readonly arrange: Arrange | undefined;
}

/** Lays out the constants segment. Nothing is computed or copied until the segment itself exists. */
export class ConstantPool {
  bytes = 0;
  private readonly entries = new Map<object, { tensor: Tensor; arrangements: Map<string, Entry> }>();

  /** The address of `elements` elements that `arrange` makes of `tensor`, or of a plain copy. Equal keys share one. */
  add(tensor: Tensor, key: string, elements: number, arrange?: Arrange): Expr {
    const identity = tensor.kind === "constant" ? tensor.value : tensor;
    const known = this.entries.get(identity) ?? { tensor, arrangements: new Map() };
    this.entries.set(identity, known);
    let entry = known.arrangements.get(key);
    if (!entry) {
      entry = { offset: this.bytes, bytes: elements * byteWidth(tensor.dtype), arrange };
      known.arrangements.set(key, entry);
      this.bytes += alignUp(entry.bytes);
    }
    return offset(CONSTANTS, int(entry.offset));
  }

  dense(tensor: Tensor): Expr {
    return this.add(tensor, "dense", estimateCount(tensor.shape));
  }

  write(segment: Uint8Array, elementsOf: (tensor: Tensor) => Uint8Array): void {
    // One buffer serves every unaligned source in turn, which keeps a large model's peak memory down.
    let spare = new Uint8Array(0);
    const aligned = (bytes: Uint8Array) => {
      if (bytes.byteOffset % 8 === 0) return bytes;
      if (spare.length < bytes.length) spare = new Uint8Array(Math.max(bytes.length, 2 * spare.length));
      spare.set(bytes);
      return spare.subarray(0, bytes.length);
    };
    for (const { tensor, arrangements } of this.entries.values()) {
      const source = elementsOf(tensor);
      for (const { offset: start, bytes, arrange } of arrangements.values()) {
        const destination = segment.subarray(start, start + bytes);
        if (arrange) arrange(aligned(source), destination);
        else destination.set(source);
      }
    }
  }
}
