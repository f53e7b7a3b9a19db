// How compiled code and its caller share values. Everything is little-endian, in the machine's workspace:
//
//   | header | results | the program's own memory | arguments | heap ...
//
// A record is 16 bytes of bookkeeping and then 8-byte slots: first those that point to other records, then the
// scalars. Tuples dissolve into slots. A data value is a record of its fields; a tensor of rank 1 or more is a record
// of the address of its elements and its extents. The arguments are a record too, with the sizes as its last slots.
import type { Span } from "./error.js";
import { isScalar, leavesOf, type Signature, type TypeSignature } from "./signature.js";

export const ABI_VERSION = 1;

/** The one exported function. */
export const ENTRY = "run";

/** Offsets in the workspace. The caller sets `arguments` and `heapStart`, and the program sets the rest. */
export const HEADER = {
  /** The address of the record of arguments. */
  arguments: 0,
  /** int64: the offset, a multiple of 64, from which the workspace is free. */
  heapStart: 8,
  /** int64: the offset at which the last run's heap ended. */
  heapEnd: 16,
  /** int32, after an abort: a place in the description's `failures`. */
  failure: 24,
  /** float64s, after an abort: the values of the failure's `details`. */
  details: 32,
  /** The record of results. */
  results: 128,
} as const;

export const MOST_DETAILS = 12;

/** Offsets in a record. The first four are int32s. */
export const RECORD = {
  /** Twice the number of references. A record with an odd count is never written or freed. */
  count: 0,
  /** Which constructor made it. */
  tag: 4,
  /** How many slots point to records. */
  pointers: 8,
  sizeClass: 12,
  slots: 16,
  /** Of a tensor. */
  elements: 16,
  extents: 24,
} as const;

export const SLOT_BYTES = 8;
export const IMMORTAL = 1;
export const ALIGNMENT = 64;
export const MOST_TENSOR_BYTES = 2 ** 31 - 2 ** 28 - 2 ** 12;

export const alignUp = (bytes: number, to: number = ALIGNMENT): number => Math.ceil(bytes / to) * to;
export const recordBytes = (slots: number): number => RECORD.slots + slots * SLOT_BYTES;

/** Where each slot lies in a record, given which of them point to records. */
export function slotOffsets(isPointer: readonly boolean[]): number[] {
  let pointers = 0;
  let scalars = isPointer.filter(Boolean).length;
  return isPointer.map((pointer) => recordBytes(pointer ? pointers++ : scalars++));
}

const knownOffsets = new WeakMap<readonly TypeSignature[], readonly number[]>();

/** Where each leaf of `fields` lies in their record. */
export function fieldOffsets(fields: readonly TypeSignature[]): readonly number[] {
  let offsets = knownOffsets.get(fields);
  if (!offsets) {
    offsets = slotOffsets(leavesOf(fields).map((leaf) => !isScalar(leaf)));
    knownOffsets.set(fields, offsets);
  }
  return offsets;
}

export interface Failure {
  readonly reason: string;
  readonly span?: Span | undefined;
  /** What the reported values are called. */
  readonly details: readonly string[];
}

/** All that a caller must know of a compiled program. It survives JSON. */
export interface Description {
  readonly version: number;
  readonly signature: Signature;
  /** The sizes that follow the arguments in their record. */
  readonly sizes: readonly string[];
  readonly failures: readonly Failure[];
  /** Where the program's own memory ends. */
  readonly workspaceBytes: number;
  readonly usesHeap: boolean;
  /** Whether the result is the same tensors, at the same addresses, on every run with one record of arguments. */
  readonly stableResult: boolean;
}
