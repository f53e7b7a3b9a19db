// Lossless packing of weights, which general compressors barely shrink. Memory is read as float32s, in blocks. Within
// a block the exponents lie close together, and floats that were once narrower end in zeros: so a block states its
// least exponent, the bits that the others need above it, and the fraction bits in use, and stores only those.
// Exponents count from one below the least, which leaves 0 to mean itself and makes padding cheap.

const BLOCK_WORDS = 64;
const FRACTION_BITS = 23;

const wordsOf = (bytes: Uint8Array) => new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);
const exponentOf = (word: number) => (word >>> FRACTION_BITS) & 0xff;
const lowBits = (value: number, count: number) => value & ((1 << count) - 1);

/** `weights` is aligned to 4 bytes, and a multiple of that long. */
export function packWeights(weights: Uint8Array): Uint8Array {
  const words = wordsOf(weights);
  const packed = new Uint8Array(weights.length + 3 * Math.ceil(words.length / BLOCK_WORDS));
  let [length, pending, pendingBits] = [0, 0, 0];
  const put = (value: number, count: number) => {
    pending |= value << pendingBits;
    for (pendingBits += count; pendingBits >= 8; pendingBits -= 8, pending >>>= 8) packed[length++] = pending;
  };
  for (let start = 0; start < words.length; start += BLOCK_WORDS) {
    const block = words.subarray(start, start + BLOCK_WORDS);
    let [least, greatest, used] = [0xff, 0, 1 << FRACTION_BITS];
    for (const word of block) {
      least = Math.min(least, exponentOf(word) || least);
      greatest = Math.max(greatest, exponentOf(word));
      used |= word;
    }
    const exponentBits = greatest === 0 ? 0 : 32 - Math.clz32(greatest - least + 1);
    const unused = 31 - Math.clz32(used & -used);
    put(least - 1, 8);
    put(exponentBits, 4);
    put(unused, 5);
    for (const word of block) {
      put(exponentOf(word) && exponentOf(word) - least + 1, exponentBits);
      put((lowBits(word, FRACTION_BITS) | ((word >>> 31) << FRACTION_BITS)) >>> unused, FRACTION_BITS + 1 - unused);
    }
  }
  put(0, 7);
  return packed.subarray(0, length);
}

export function unpackWeights(packed: Uint8Array, weights: Uint8Array): void {
  const words = wordsOf(weights);
  let [next, pending, pendingBits] = [0, 0, 0];
  const take = (count: number) => {
    for (; pendingBits < count; pendingBits += 8) pending |= packed[next++]! << pendingBits;
    const value = lowBits(pending, count);
    pending >>>= count;
    pendingBits -= count;
    return value;
  };
  const unpackBlock = (start: number, end: number) => {
    const base = take(8);
    const exponentBits = take(4);
    const unused = take(5);
    for (let i = start; i < end; i++) {
      const step = take(exponentBits);
      const rest = take(FRACTION_BITS + 1 - unused) << unused;
      words[i] =
        ((rest >>> FRACTION_BITS) << 31) | ((step && base + step) << FRACTION_BITS) | lowBits(rest, FRACTION_BITS);
    }
  };
  for (let start = 0; start < words.length; start += BLOCK_WORDS)
    unpackBlock(start, Math.min(start + BLOCK_WORDS, words.length));
}
