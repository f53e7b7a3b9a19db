import { refuse } from "@residua/ir-core";
import { PbfReader } from "pbf";

const [VARINT, FIXED64, BYTES, FIXED32] = [0, 1, 2, 5];
const MAX_VARINT_BYTES = 10;

export function damaged(what: string): never {
  return refuse(`the file is not valid ONNX, or is cut short: ${what}`);
}

/** Reads the fields of one protobuf message in turn. The library reads past an end in silence, so this checks each step. */
export class Fields {
  private readonly reader: PbfReader;

  constructor(bytes: Uint8Array) {
    this.reader = new PbfReader(bytes);
  }

  /** Calls `visit` with the number of each field. What it leaves unread is skipped. */
  each(visit: (field: number) => void, end: number = this.reader.length): void {
    const { reader } = this;
    while (reader.pos < end) {
      const tag = this.varint();
      if (tag < 8 || tag >= 2 ** 31) damaged(`byte ${reader.pos - 1} starts no field`);
      const type = tag & 7;
      const next = this.endOfValue(type);
      if (next > end) damaged(`a field at byte ${reader.pos} runs ${next - end} bytes past the end of what holds it`);
      reader.type = type;
      visit(tag >> 3);
      reader.pos = next;
    }
  }

  private endOfVarint(): number {
    const { buf, pos } = this.reader;
    let last = pos;
    while (buf[last]! >= 0x80 && last - pos < MAX_VARINT_BYTES) last++;
    return last < buf.length && last - pos < MAX_VARINT_BYTES
      ? last + 1
      : damaged(`the number at byte ${pos} has no end`);
  }

  private varint(): number {
    this.endOfVarint();
    return this.reader.readVarint(true);
  }

  private endOfValue(type: number): number {
    const start = this.reader.pos;
    if (type === VARINT) return this.endOfVarint();
    if (type === FIXED32 || type === FIXED64) return start + (type === FIXED32 ? 4 : 8);
    const length = type === BYTES ? this.varint() : -1;
    if (length < 0) damaged(`byte ${start - 1} starts no field`);
    const end = this.reader.pos + length;
    this.reader.pos = start;
    return end;
  }

  private expect(type: number): PbfReader {
    return this.reader.type === type ? this.reader : damaged(`the field at byte ${this.reader.pos} has the wrong type`);
  }

  message(visit: (field: number) => void): void {
    this.each(visit, this.expect(BYTES).readVarint() + this.reader.pos);
  }

  text(): string {
    return this.expect(BYTES).readString();
  }

  /** A view, not a copy. */
  bytes(): Uint8Array {
    return this.expect(BYTES).readBytes();
  }

  number(): number {
    this.expect(VARINT);
    return this.varint();
  }

  float(): number {
    return this.expect(FIXED32).readFloat();
  }

  /** The bytes of one or more packed floats of the given width. */
  floatBytes(width: 4 | 8): Uint8Array {
    const { buf, pos, type } = this.reader;
    const bytes = type === (width === 4 ? FIXED32 : FIXED64) ? buf.subarray(pos, pos + width) : this.bytes();
    return bytes.length % width === 0 ? bytes : damaged(`the floats at byte ${pos} end in part of one`);
  }

  /** Appends one or more packed integers. Each is a `bigint` only where a number would lose digits. */
  integers(into: (number | bigint)[]): void {
    const { reader } = this;
    const end = reader.type === VARINT ? reader.pos + 1 : this.expect(BYTES).readVarint() + reader.pos;
    while (reader.pos < end) {
      const start = reader.pos;
      const rounded = this.varint();
      if (Number.isSafeInteger(rounded)) into.push(rounded);
      else {
        const digits = reader.buf.subarray(start, reader.pos);
        into.push(
          BigInt.asIntN(
            64,
            digits.reduceRight((high, digit) => (high << 7n) | BigInt(digit & 0x7f), 0n),
          ),
        );
      }
    }
  }
}
