/** Uniform in [-scale, scale), and the same on every machine. */
export function randomFloats(count, scale, seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1) | 1;
  return new Float32Array(count).map(() => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state / 2 ** 31) * scale;
  });
}

export const countOf = (shape) => shape.reduce((count, extent) => count * extent, 1);
