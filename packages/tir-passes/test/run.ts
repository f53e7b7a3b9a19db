import {
  byteWidth,
  checkLoopFunction,
  type DType,
  type LoopFunction,
  LoopInterpreter,
  orRefuse,
  StatementBuilder,
  tensorOfElements,
  toBytes,
  type Variable,
  variable,
} from "@residua/ir-core";
import { expect } from "vitest";

/** Elements in each buffer of a test kernel. */
export const LENGTH = 256;

const GAPS = [1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24];

const ELEMENTS = {
  x: "float32",
  y: "float32",
  out: "float32",
  ints: "int32",
  flags: "bool",
  bytes: "uint8",
  doubles: "float64",
  longs: "int64",
} as const satisfies Record<string, DType>;

export type Params = Record<keyof typeof ELEMENTS | "n" | "m", Variable>;

/** A kernel over one buffer of each kind, and the indices `n` and `m`. */
export function kernel(write: (b: StatementBuilder, params: Params) => void): LoopFunction {
  const buffers = Object.keys(ELEMENTS).map((name) => variable(name, "address"));
  const params = [...buffers, variable("n"), variable("m")];
  const b = new StatementBuilder();
  write(b, Object.fromEntries(params.map((param) => [param.name, param])) as Params);
  return { name: "kernel", params, results: [], body: b.statements };
}

export interface Outcome {
  /** The memory afterwards, or nothing if the kernel aborted. */
  readonly memory: string | undefined;
  /** Each byte that was read. */
  readonly read: ReadonlySet<number>;
}

/** Buffers lie far apart, so that a stray access is seen. Elements are small whole numbers, so that sums are exact. */
export function run(fn: LoopFunction, n: number, m: number): Outcome {
  const spacing = 3 * 8 * LENGTH;
  const dtypes = Object.values(ELEMENTS);
  const read = new Set<number>();
  const machine = new LoopInterpreter(
    { functions: [fn], exports: [], threads: 1, constantBytes: 0, workspaceBytes: spacing * dtypes.length },
    {
      watch(access, address, bytes) {
        if (access === "read") for (let i = 0; i < bytes; i++) read.add(address + i);
      },
    },
  );
  const addresses = dtypes.map((dtype, k) => {
    const element = (i: number) => ((i * (7 + k) + (i >> 3)) % 11) - (byteWidth(dtype) === 1 ? 0 : 4);
    const elements = Array.from({ length: LENGTH }, (_, i) => (dtype === "bool" ? element(i) % 2 : element(i)));
    const address = machine.workspace + k * spacing + 8 * LENGTH;
    machine.memory.set(toBytes(tensorOfElements(dtype, [LENGTH], elements)).bytes, address);
    return [address];
  });
  const finished = machine.call(fn.name, [...addresses, [n], [m]]);
  return { memory: finished && Buffer.from(machine.memory).toString("latin1"), read };
}

/** `after` is well formed, leaves the same memory as `before`, and reads nothing in a place that `before` leaves alone. */
export function expectSameResults(
  before: LoopFunction,
  after: LoopFunction,
  sizes: readonly number[] = [0, 1, 9],
): void {
  orRefuse(checkLoopFunction(before));
  orRefuse(checkLoopFunction(after));
  for (const n of sizes) {
    const [wanted, got] = [run(before, n, 3 - n), run(after, n, 3 - n)];
    expect(got.memory === wanted.memory, `memory at n = ${n}`).toBe(true);
    // A strided load takes in the elements between those that it wants.
    const readsWithin = (byte: number, step: number) => GAPS.some((gap) => wanted.read.has(byte + gap * step));
    const isStray = (byte: number) => !wanted.read.has(byte) && !(readsWithin(byte, 1) && readsWithin(byte, -1));
    if (wanted.memory) expect([...got.read].filter(isStray), `stray reads at n = ${n}`).toEqual([]);
  }
}
