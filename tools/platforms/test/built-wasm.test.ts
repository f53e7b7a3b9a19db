import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build, type Program } from "residua";
import { describe, expect, test } from "vitest";
import { folderWith } from "./folders.js";
import { evaluate, expectResultOf, filesOf, GRADIENT, HELPERS, MODELS, STATIC, SYMBOLIC, wave } from "./models.js";
import { outputOf } from "./toolchains.js";

const MODULE = ["package.json", '{ "type": "module" }'] as const;
const TSC = join(import.meta.dirname, "../../../node_modules/.bin/tsc");

async function loaderOf(files: ReadonlyMap<string, Uint8Array>): Promise<(options?: unknown) => Promise<Program>> {
  const url = `data:text/javascript;base64,${Buffer.from(files.get("index.js")!).toString("base64")}`;
  return (await import(/* @vite-ignore */ url)).load;
}

const bytesOf = (files: ReadonlyMap<string, Uint8Array>) => ({
  wasm: files.get("model.wasm")!,
  weights: files.get("weights.bin")!,
});

describe.each(MODELS)("$name", (model) => {
  const script = `import { load } from "./index.js";
    ${HELPERS}
    console.log(JSON.stringify(flatten((await load()).run(${model.args}))));`;

  test("runs in Node with no package installed, and lets the process end", async () => {
    const folder = folderWith(await filesOf(model), [MODULE, ["main.js", script]]);
    await expectResultOf(model, JSON.parse(String(outputOf("/", [process.execPath, join(folder, "main.js")]))));
  });

  test("gives the same numbers when compact", async () => {
    const files = await filesOf(model, { compact: true });
    const program = await (await loaderOf(files))({ ...bytesOf(files), threads: 1 });
    await expectResultOf(model, evaluate("flatten(value)", program.run(evaluate(model.args))));
  });
});

test("a compact build keeps quantised weights narrow", async () => {
  const data = Int8Array.from({ length: 90 * 200 }, (_, i) => 100 * Math.sin(i * i));
  const model = {
    ...STATIC,
    source: `def @main(%x: Tensor[(2, 200), float32], %w: Tensor[(90, 200), int8], %scale: Tensor[(90, 1), float32]) {
      nn.dense(%x, cast(%w, dtype="float32") * %scale * 0.01f)
    }`,
    constants: { w: { dtype: "int8", shape: [90, 200], data }, scale: wave(1, 90, 1) } as const,
    args: "[wave(0, 2, 200)]",
  };
  const files = await filesOf(model, { compact: true });
  expect(files.get("weights.bin")!.length).toBeLessThan(1.1 * data.length);
  const program = await (await loaderOf(files))(bytesOf(files));
  await expectResultOf(model, evaluate("flatten(value)", program.run(evaluate(model.args))));
});

test("takes paths, URLs, responses and buffers", async () => {
  const files = await filesOf(SYMBOLIC);
  const [load, folder] = [await loaderOf(files), folderWith(files)];
  const [wasm, weights] = [join(folder, "model.wasm"), join(folder, "weights.bin")];
  for (const options of [
    { wasm, weights: pathToFileURL(weights) },
    { wasm: Promise.resolve(new Response(readFileSync(wasm))), weights: files.get("weights.bin")!.buffer },
  ])
    await expectResultOf(SYMBOLIC, evaluate("flatten(value)", (await load(options)).run(evaluate(SYMBOLIC.args))));
});

test("refuses files that are not its own, and says why", async () => {
  const files = await filesOf(SYMBOLIC);
  const { wasm, weights } = bytesOf(files);
  const retrained = bytesOf(await filesOf(SYMBOLIC, { constants: { w: wave(2, 9, 5) } }));
  const load = await loaderOf(files);
  const cases: [object, RegExp][] = [
    [{ weights: weights.subarray(0, -1) }, /weights.bin is truncated.*expected \d+ bytes/],
    [{ weights: new Uint8Array(0) }, /weights.bin is truncated/],
    [{ weights: retrained.weights }, /weights.bin belongs to another model/],
    [{ weights: weights.with(7, 9) }, /weights.bin has format version 9, expected 1/],
    [{ wasm: wasm.subarray(0, 100) }, /model.wasm is truncated/],
    [{ wasm: retrained.wasm }, /model.wasm belongs to another model/],
    [{ wasm: new Response("<!doctype html>") }, /model.wasm is a web page/],
    [{ weights: new Response("", { status: 404 }) }, /weights.bin could not be read.*404/],
    [{ weights: "/no/such/file" }, /weights.bin could not be read.*ENOENT/],
    [{ weights: 3 }, /expected bytes, a response or a URL/],
    [{ threads: 0 }, /option threads: expected a positive integer/],
    [{ weight: weights }, /there is no option weight/],
  ];
  for (const [options, message] of cases)
    await expect(load({ wasm, weights, ...options })).rejects.toMatchObject({
      name: "ResiduaError",
      message: expect.stringMatching(message),
    });
});

test("declares the model's own names and types", async () => {
  const program = `import { load } from "./symbolic/index.js";
    import * as gradient from "./gradient/index.js";
    const x = { dtype: "float32", shape: [1, 5], data: new Float32Array(5) } as const;
    const model = await load({ threads: 1 });
    const [rows, total]: readonly [{ data: Float32Array; shape: readonly [number, 9] }, number] = model.run({ x, bias: x, int: 2 });
    model.bind([x, x, total]).args[2].data.set(rows.data);
    // @ts-expect-error: there is no such parameter
    model.run({ x, bias: x, int: 2, y: x });
    // @ts-expect-error: the wrong kind of array
    model.run([x, { ...x, data: new Int32Array(5) }, 2]);
    const list = (await gradient.load()).run({ w: x, xs: [x, x] })[2];
    if (list.ctor === "Cons") list.fields[0].data satisfies Float32Array;`;
  const under = (name: string, files: ReadonlyMap<string, Uint8Array>) =>
    [...files].map(([file, bytes]) => [`${name}/${file}`, bytes] as const);
  const folder = folderWith(under("symbolic", await filesOf(SYMBOLIC)), under("gradient", await filesOf(GRADIENT)), [
    MODULE,
    ["main.ts", program],
  ]);
  outputOf(folder, [TSC, "--noEmit", "--strict", "--module", "nodenext", "--lib", "es2022", "main.ts"]);
});

test("gives the same files each time", async () => {
  expect(await filesOf(STATIC)).toEqual(await filesOf(STATIC));
});

test.each([
  [{ target: "interp" }, /option target: expected "wasm" or "c"/],
  [{ prefix: "net" }, /option prefix needs the target "c"/],
  [{ target: "c", prefix: "my-net" }, /option prefix: expected a C identifier/],
  [{ target: "c", cpu: "z80" }, /cpu must be native, avx512/],
  [{ compat: true }, /there is no option compat.*compact/],
])("build refuses %o", async (options, message) => {
  await expect(build("def @main() { 1 }", options as never)).rejects.toThrow(message);
});
