/** Folds `value` into `hash`. Results keep to 30 bits, which V8 stores unboxed. */
export function mixHash(hash: number, value: number): number {
  const mixed = Math.imul(Math.imul(hash, 0x01000193) ^ value, 0x9e3779b1);
  return (mixed ^ (mixed >>> 15)) & 0x3fffffff;
}

export function hashText(text: string): number {
  let hash = text.length;
  for (let i = 0; i < text.length; i++) hash = (Math.imul(hash, 31) + text.charCodeAt(i)) | 0;
  return mixHash(1, hash);
}

const float = new Float64Array(1);
const words = new Int32Array(float.buffer);

export function hashScalar(value: number | bigint): number {
  if (Number.isNaN(value)) return 0;
  float[0] = Number(value);
  return mixHash(words[1]!, words[0]!);
}
