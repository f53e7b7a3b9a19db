import { type Expr, shuffle } from "@residua/ir-core";

/**
 * Every `stride`th element, picked from whole vectors, where that takes fewer instructions than a load for each lane.
 * `from` loads the vector that starts so many elements past the first lane's. None reaches past the last lane's.
 */
export function stridedVector(from: (shift: number) => Expr, stride: number, lanes: number): Expr | undefined {
  if (stride === 1) return from(0);
  const count = Math.abs(stride);
  if (!Number.isInteger(stride) || count > Math.max(2, lanes / 2 - 1)) return undefined;
  const lowest = Math.min(0, stride * (lanes - 1));
  const starts = Array.from({ length: count }, (_, i) => Math.min(i * lanes, (count - 1) * (lanes - 1)));
  const positions = Array.from({ length: lanes }, (_, at) => stride * at - lowest);
  let vector = from(lowest);
  if (count === 1) return shuffle(vector, vector, positions);
  for (let i = 1; i < count; i++) {
    const pick = (position: number, at: number) =>
      position < i * lanes ? (i === 1 ? position : at) : lanes + Math.min(position - starts[i]!, lanes - 1);
    vector = shuffle(vector, from(lowest + starts[i]!), positions.map(pick));
  }
  return vector;
}
