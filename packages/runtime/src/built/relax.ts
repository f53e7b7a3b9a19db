// One module serves engines with and without relaxed SIMD. It is written as `a b mul c add`, beside a list of where
// those two instructions lie, and where the engine can they become `a b nop nop nop c relaxed_madd`, which is as long.

const NOPS = [0x01, 0x01, 0x01];
/** By the second byte of `f32x4.mul`, `f64x2.mul`, `f32x4.add` and `f64x2.add`. */
const RELAXED: Readonly<Record<number, readonly number[]>> = {
  230: NOPS,
  242: NOPS,
  228: [0xfd, 0x85, 0x02],
  240: [0xfd, 0x87, 0x02],
};

/** A gap of this length leads to no instruction. */
const SKIP = 255;

/** Rising positions, as the gaps between them. */
export function encodePlaces(places: readonly number[]): Uint8Array {
  const gaps: number[] = [];
  let at = 0;
  for (const place of places) {
    for (; place - at >= SKIP; at += SKIP) gaps.push(SKIP);
    gaps.push(place - at);
    at = place;
  }
  return Uint8Array.from(gaps);
}

export function relax(code: Uint8Array, gaps: Uint8Array): void {
  let at = 0;
  for (const gap of gaps) {
    at += gap;
    if (gap !== SKIP) code.set(RELAXED[code[at + 1]!]!, at);
  }
}
