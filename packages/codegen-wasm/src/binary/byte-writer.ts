const scratch = new DataView(new ArrayBuffer(8));
const scratchBytes = new Uint8Array(scratch.buffer);

/** A growing array of bytes, with the number formats of WebAssembly. */
export class ByteWriter {
  private buffer = new Uint8Array(1024);
  length = 0;

  private grow(needed: number): void {
    const larger = new Uint8Array(2 * needed);
    larger.set(this.buffer);
    this.buffer = larger;
  }

  byte(value: number): void {
    if (this.length === this.buffer.length) this.grow(this.length);
    this.buffer[this.length++] = value;
  }

  bytes(values: ArrayLike<number>): void {
    if (this.length + values.length > this.buffer.length) this.grow(this.length + values.length);
    this.buffer.set(values, this.length);
    this.length += values.length;
  }

  unsigned(value: number): void {
    let rest = value >>> 0;
    for (; rest > 0x7f; rest >>>= 7) this.byte((rest & 0x7f) | 0x80);
    this.byte(rest);
  }

  signed32(value: number): void {
    let rest = value | 0;
    for (; rest < -64 || rest > 63; rest >>= 7) this.byte((rest & 0x7f) | 0x80);
    this.byte(rest & 0x7f);
  }

  signed64(value: bigint): void {
    let rest = BigInt.asIntN(64, value);
    for (; rest < -64n || rest > 63n; rest >>= 7n) this.byte(Number(rest & 0x7fn) | 0x80);
    this.byte(Number(rest & 0x7fn));
  }

  float(value: number, width: 4 | 8): void {
    if (width === 4) scratch.setFloat32(0, value, true);
    else scratch.setFloat64(0, value, true);
    for (let i = 0; i < width; i++) this.byte(scratchBytes[i]!);
  }

  /** Preceded by their number. */
  list<A>(items: readonly A[], write: (item: A, position: number) => void): void {
    this.unsigned(items.length);
    items.forEach(write);
  }

  /** The compiler's names are ASCII. */
  name(text: string): void {
    this.unsigned(text.length);
    for (let i = 0; i < text.length; i++) this.byte(text.charCodeAt(i));
  }

  /** Whatever `write` adds, preceded by its length. */
  sized(write: () => void): void {
    const start = this.length;
    write();
    const end = this.length;
    this.unsigned(end - start);
    const prefix = this.buffer.slice(end, this.length);
    this.buffer.copyWithin(start + prefix.length, start, end);
    this.buffer.set(prefix, start);
  }

  /** Hands over what was written, and starts again. */
  take(): Uint8Array<ArrayBuffer> {
    const written = this.buffer.slice(0, this.length);
    this.length = 0;
    return written;
  }
}
