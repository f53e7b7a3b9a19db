import {
  add,
  attempt,
  cast,
  int,
  type LoopProgram,
  lane,
  literal,
  load,
  mulAdd,
  offset,
  pack,
  StatementBuilder,
  splat,
  WORKSPACE,
} from "@residua/ir-core";
import { expect, test } from "vitest";
import { emitWasm, printWat } from "../src/index.js";

function programOf(write: (b: StatementBuilder) => void, workspaceBytes = 1024): LoopProgram {
  const b = new StatementBuilder();
  write(b);
  const functions = [{ name: "main", params: [], results: [], body: b.statements }];
  return { functions, exports: ["main"], threads: 1, constantBytes: 0, workspaceBytes };
}

/** The workspace afterwards, from `from` on. */
function run(program: LoopProgram, from = 0): Int32Array {
  const { code, workspaceOffset } = emitWasm(program, { shared: false });
  const pages = Math.ceil((workspaceOffset + program.workspaceBytes) / 65536);
  const memory = new WebAssembly.Memory({ initial: pages, maximum: pages });
  (new WebAssembly.Instance(new WebAssembly.Module(code), { env: { memory } }).exports.main as () => number)();
  return new Int32Array(memory.buffer, workspaceOffset + from, 4);
}

const word = (at: number) => load("int32", WORKSPACE, int(at));

const tile = programOf((b) => {
  const scalar = b.let("scalar", load("float32", WORKSPACE, int(0)));
  const vector = (at: number) => load("float32", WORKSPACE, int(at), 4);
  for (const at of [4, 8]) b.store(WORKSPACE, at, mulAdd(splat(scalar, 4), vector(at), vector(at + 8)));
});

test("a step of a tile is a splat load and arithmetic, with its offsets in immediates", () => {
  expect(printWat(tile).match(/load32_splat|f32x4\.splat|i32\.add/g)).toEqual(["load32_splat"]);
});

test("relaxed SIMD is used only when asked for, and the places where it could be are listed", () => {
  expect(printWat(tile, { relaxedSimd: true }).match(/relaxed_madd/g)).toHaveLength(2);
  const { code, fusable } = emitWasm(tile);
  const [mul, sum] = ["253,230,1", "253,228,1"];
  expect(fusable.map((place) => code.subarray(place, place + 3).join())).toEqual([mul, sum, mul, sum]);
});

test("a function with more variables than engines allow reuses its locals", () => {
  const chain = programOf((b) => {
    let total = word(0);
    for (let i = 0; i < 60_000; i++) total = b.let("total", add(total, 1));
    b.store(WORKSPACE, 0, total);
  });
  expect(run(chain)[0]).toBe(60_000);
});

test("one that needs them all at once is refused", () => {
  const wide = programOf((b) => {
    const values = Array.from({ length: 50_001 }, () => b.let("value", word(0)));
    for (const value of values) b.store(WORKSPACE, 0, value);
  });
  expect(attempt(() => emitWasm(wide))).toMatchObject({ left: { message: expect.stringContaining("allow 50000") } });
});

test("addresses past 2 GiB are unsigned", () => {
  const far = 2 ** 31 + 64;
  const program = programOf((b) => {
    const pointer = b.let("pointer", offset(offset(WORKSPACE, int(far / 2)), int(far / 2)));
    b.for("i", 4, (i) => b.store(pointer, i, add(word(0), 5)));
  }, far + 16);
  expect([...run(program, far)]).toEqual([5, 5, 5, 5]);
});

test("functions are named only on request", () => {
  const sections = (names: boolean) =>
    WebAssembly.Module.customSections(new WebAssembly.Module(emitWasm(tile, { names }).code), "name");
  expect(sections(false)).toEqual([]);
  expect(new TextDecoder().decode(sections(true)[0])).toContain("export:main");
});

test("narrow integers are gathered into a vector, and stored from one, at their own width", () => {
  const program = programOf((b) => {
    for (const i of [0, 1, 2, 3]) b.store(WORKSPACE, 8 + i, literal("int16", -1 - i));
    const gathered = b.let("gathered", pack([11, 10, 9, 8].map((at) => load("int16", WORKSPACE, int(at)))));
    b.store(WORKSPACE, 0, cast("int32", gathered));
    b.store(WORKSPACE, 16, lane(gathered, 1));
  });
  expect([...run(program)]).toEqual([-4, -3, -2, -1]);
  expect(run(program, 32)[0]).toBe(2 ** 16 - 3);
});
