// Loads and stores. The literal part of an address goes into the instruction's immediate, so that the elements of a
// register tile share one pointer and need no additions.
import {
  add,
  byteWidth,
  cast,
  constantOf,
  type Expr,
  int,
  type Load,
  lane,
  literal,
  load,
  mul,
  pack,
  type ScalarType,
  splat,
  sub,
} from "@residua/ir-core";
import { CONSTANTS_OFFSET } from "../layout.js";
import { emitAll, emitExpr, withHeld } from "./expressions.js";
import type { Frame } from "./frame.js";
import { shapeOf, signOf } from "./shapes.js";

interface Place {
  readonly type: ScalarType;
  readonly buffer: Expr;
  readonly index: Expr;
}

/** Up to this many bytes, moving them in line beats the engine's call to the C library. */
const INLINE_BYTES = 128;
const ZERO = int(0);

/** What `withoutLiterals` has taken out so far, in bytes. */
let literalBytes = 0;

/** `e` less its literal terms, each of which counts for `scale` bytes. */
function withoutLiterals(e: Expr, scale: number): Expr {
  if (e.kind === "literal" && typeof e.value === "number") {
    literalBytes += e.value * scale;
    return ZERO;
  }
  if (e.kind !== "binary") return e;
  if (e.op === "add" || e.op === "sub") {
    const a = withoutLiterals(e.a, scale);
    const b = withoutLiterals(e.b, e.op === "add" ? scale : -scale);
    return a === e.a && b === e.b ? e : (e.op === "add" ? add : sub)(a, b);
  }
  const factor = e.op === "mul" ? constantOf(e.b) : undefined;
  if (factor === undefined) return e;
  const a = withoutLiterals(e.a, scale * factor);
  return a === e.a ? e : mul(a, e.b);
}

/**
 * Leaves an address on the stack, and gives the immediate that completes it. The engine adds the two without
 * wrapping, so the rest must not be negative: it cannot be while the immediate is below every valid address.
 */
export function emitAddress(f: Frame, { type, buffer, index }: Place): number {
  const terms: Expr[] = [];
  literalBytes = 0;
  let base = buffer;
  for (; base.kind === "offset"; base = base.base) {
    const bytes = withoutLiterals(base.bytes, 1);
    if (bytes !== ZERO) terms.push(bytes);
  }
  if (base.kind === "segment") literalBytes += base.name === "constants" ? CONSTANTS_OFFSET : f.linker.workspaceOffset;
  else if (base.kind === "literal") literalBytes += Number(base.value);
  else terms.unshift(base);
  const elements = withoutLiterals(index, byteWidth(type));
  if (elements !== ZERO) terms.push(mul(elements, byteWidth(type)));

  const known = literalBytes;
  const immediate = terms.length === 0 ? known >>> 0 : known & (CONSTANTS_OFFSET - 1);
  if (terms.length === 0 || immediate !== known) terms.push(int(known - immediate));
  emitExpr(f, terms[0]!);
  for (let i = 1; i < terms.length; i++) {
    emitExpr(f, terms[i]!);
    f.op("i32", "add");
  }
  return immediate;
}

/** A mask takes a byte for each lane in memory. */
const isMask = (e: Expr) => e.lanes > 1 && e.type === "bool";
const isSlot = (type: ScalarType) => type === "index" || type === "address";

export function emitLoad(f: Frame, e: Load): void {
  if (isMask(e)) {
    withHeld(f, [e.buffer, e.index], ([buffer, index]) =>
      emitExpr(f, pack(Array.from({ length: e.lanes }, (_, i) => load(e.type, buffer, add(index, i))))),
    );
    return;
  }
  const offset = emitAddress(f, e);
  const width = isSlot(e.type) ? 4 : byteWidth(e.type);
  if (e.lanes > 1 && width === 1) {
    f.access("v128", "load32_zero", width, offset);
    f.op("i16x8", `extend_low_i8x16${signOf(e.type)}`);
    f.op("i32x4", `extend_low_i16x8${signOf(e.type)}`);
  } else if (e.lanes > 1) f.access("v128", width === 2 ? `load16x4${signOf(e.type)}` : "load", width, offset);
  else f.access(shapeOf(e), width < 4 ? `load${8 * width}${signOf(e.type)}` : "load", width, offset);
}

export function emitStore(f: Frame, buffer: Expr, index: Expr, value: Expr): void {
  if (isMask(value)) {
    withHeld(f, [buffer, index, value], ([start, first, held]) => {
      for (let i = 0; i < value.lanes; i++) emitStore(f, start, add(first, i), lane(held, i));
    });
    return;
  }
  const stored = isSlot(value.type) ? cast("int64", value) : value;
  const width = byteWidth(stored.type);
  const offset = emitAddress(f, { type: stored.type, buffer, index });
  if (stored.kind === "shuffle" && stored.lanes === 1 && width >= 4) {
    const pick = stored.picks[0]!;
    emitExpr(f, pick < stored.a.lanes ? stored.a : stored.b);
    f.access("v128", `store${8 * width}_lane`, width, offset);
    f.code.byte(pick % stored.a.lanes);
    return;
  }
  if (stored.lanes > 1 && width < 4) {
    const wide = stored.kind === "cast" && stored.a.type === "int32" ? stored.a : stored;
    withHeld(f, [wide], ([held]) => emitAll(f, [held, held]));
    f.op("i8x16", "shuffle");
    for (let i = 0; i < 16; i++) f.code.byte((4 * Math.floor(i / width) + (i % width)) % 16);
    f.access("v128", `store${32 * width}_lane`, width, offset);
    f.code.byte(0);
    return;
  }
  emitExpr(f, stored);
  f.access(stored.lanes > 1 ? "v128" : shapeOf(stored), width < 4 ? `store${8 * width}` : "store", width, offset);
}

/** The pieces that cover a short literal length, as the first word and the number of words of each. */
function inlinePieces(bytes: Expr): [number, number][] | undefined {
  const length = constantOf(bytes);
  if (length === undefined || length > INLINE_BYTES || length % 4 !== 0) return undefined;
  const [words, lanes] = [length / 4, length < 16 ? 1 : 4];
  return Array.from({ length: Math.ceil(words / lanes) }, (_, i) => [Math.min(i * lanes, words - lanes), lanes]);
}

export function emitCopy(f: Frame, to: Expr, from: Expr, bytes: Expr): void {
  const pieces = inlinePieces(bytes);
  if (!pieces) {
    emitAll(f, [to, from, bytes]);
    f.op("memory", "copy");
    f.code.bytes([0, 0]);
    return;
  }
  withHeld(f, [to, from], ([target, source]) => {
    // Every load comes first, as the ranges may overlap.
    const loads = pieces.map(([word, lanes]) => load("uint32", source, int(word), lanes));
    withHeld(f, loads, (values) => {
      for (const [i, [word]] of pieces.entries()) emitStore(f, target, int(word), values[i]!);
    });
  });
}

export function emitClear(f: Frame, to: Expr, bytes: Expr): void {
  const pieces = inlinePieces(bytes);
  if (!pieces) {
    emitAll(f, [to, ZERO, bytes]);
    f.op("memory", "fill");
    f.code.byte(0);
    return;
  }
  withHeld(f, [to], ([target]) => {
    for (const [word, lanes] of pieces) emitStore(f, target, int(word), splat(literal("uint32", 0), lanes));
  });
}
