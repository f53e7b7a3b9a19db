import { ResiduaError } from "../error.js";

const PAGE = 65536;
/** One page short of 4 GiB, so that the end of a range never wraps. */
const MOST_PAGES = 65535;
/** What a memory that cannot grow has to spare, where it stands in for one that can. */
const SPARE_PAGES = 4096;

const pagesFor = (bytes: number) => Math.ceil(bytes / PAGE);

/** Tries ever fewer pages, down to `least`: phones refuse to set aside much address space. */
function largest(least: number, most: number, make: (pages: number) => WebAssembly.Memory) {
  for (let spare = most - least; spare >= 0; spare = spare > 0 ? spare >> 1 : -1) {
    try {
      return make(least + spare);
    } catch {}
  }
  return undefined;
}

/**
 * Shared memory is the only kind that grows without killing its views, and engines give it even to pages that cannot
 * have threads. Any other memory keeps its first size.
 */
export function allocateMemory(bytes: number, shared: boolean): { memory: WebAssembly.Memory; shared: boolean } {
  const initial = pagesFor(bytes);
  const growing = (maximum: number) => new WebAssembly.Memory({ initial, maximum, shared: true });
  const fixed = (pages: number) => new WebAssembly.Memory({ initial: pages, maximum: pages });
  const memory =
    (shared ? largest(initial, MOST_PAGES, growing) : undefined) ??
    largest(initial, Math.min(initial + (shared ? SPARE_PAGES : 0), MOST_PAGES), fixed);
  if (memory) return { memory, shared: !(memory.buffer instanceof ArrayBuffer) };
  const limit = initial > MOST_PAGES ? "WebAssembly has at most 4,096" : "the engine has too little to give";
  throw new ResiduaError(`out of memory: the program needs ${Math.ceil(bytes / 2 ** 20)} MiB, and ${limit}`);
}

/** Takes half as much again where it can, since pages that are never touched cost nothing. */
export function growMemory(memory: WebAssembly.Memory, bytes: number): boolean {
  const pages = pagesFor(memory.buffer.byteLength);
  for (const wanted of [Math.max(pagesFor(bytes), pages + (pages >> 1)), pagesFor(bytes)]) {
    try {
      memory.grow(wanted - pages);
      return true;
    } catch {}
  }
  return false;
}
