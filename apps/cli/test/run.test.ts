import { mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync } from "node:fs";
import { readNpy, writeSafetensors } from "residua/formats";
import { expect, test } from "vitest";
import { sandbox } from "./command.js";

const Y = { dtype: "float32", shape: [2, 2], data: [4.5, 5.5, 0, 0] };

test("literals in, a value out, and nothing else", () => {
  expect(sandbox().residua("run power.rly --arg x=1.5 --arg %n=2")).toEqual({
    status: 0,
    stdout: "2.25\n",
    stderr: "",
  });
});

test.each(["--arg x=x.npy", "--arg x=x.pb", "--args named.json"])("a model runs on %s", (flag) => {
  const { residua } = sandbox({ "named.json": Buffer.from('\uFEFF{"x": [[1, 2, 3],\r\n[-1, 0, -2]]}', "utf16le") });
  expect(JSON.parse(residua(`run affine.onnx ${flag} --json`).stdout)).toEqual({ y: Y });
});

test("a program comes from standard input, with data and 64-bit integers", () => {
  const program = "def @main(%xs: List[int64]) { (@hd(%xs) + 1i64, @tl(%xs), -0f) }";
  expect(sandbox().residua("run - --arg xs=[9007199254740992,4]", program).stdout).toBe(
    "(9007199254740993, [4], -0)\n",
  );
});

test("--params fixes parameters, and says which of its tensors it has no use for", () => {
  const scalar = (value: number) => ({ dtype: "int64", shape: [], data: BigInt64Array.of(BigInt(value)) }) as const;
  const { residua } = sandbox({ "p.safetensors": writeSafetensors({ n: scalar(3), step: scalar(1) }) });
  expect(residua("run power.rly --params p.safetensors --arg x=2")).toMatchObject({
    stdout: "8\n",
    stderr: expect.stringContaining("ignoring step"),
  });
});

test("--out keeps a name from the model inside the folder, and off the terminal", () => {
  const { residua, path } = sandbox();
  expect(residua("run odd-name.onnx --arg x=x.npy --out a/b").stdout).not.toContain("\x1b");
  const [name, ...others] = readdirSync(path("a/b"));
  expect([readdirSync(path("a")), others]).toEqual([["b"], []]);
  expect([...readNpy(readFileSync(path(`a/b/${name}`))).data]).toEqual(Y.data);
});

test("--out never replaces an input", () => {
  const { residua, path } = sandbox();
  renameSync(path("x.npy"), path("y.npy"));
  expect(residua("run affine.onnx --arg x=y.npy --out .").stderr).toContain("would replace this input");
  expect(readNpy(readFileSync(path("y.npy"))).shape).toEqual([2, 3]);
});

test("external data is read from the model's folder, and by no path or link from outside it", () => {
  const { residua, path } = sandbox();
  expect(JSON.parse(residua("run external.onnx --arg x=x.npy --json").stdout)).toEqual({ y: Y });
  mkdirSync(path("inner"));
  symlinkSync("../external.data", path("inner/external.data"));
  for (const model of ["escaping.onnx", "external.onnx"]) {
    renameSync(path(model), path(`inner/${model}`));
    expect(residua(`check inner/${model}`).stderr).toContain("lies outside the model's folder");
  }
});

test.each([
  ["run missing.rly", 1, "missing.rly: no such file or directory"],
  ["run x.npy", 1, "x.npy: this is neither Relay text nor an ONNX model"],
  ["run power.rly --arg x=1", 1, "no value for n: int32"],
  ["run power.rly --arg xx=1", 1, "there is no parameter xx; there are x, n"],
  ["run power.rly --arg x=1 --arg n=3000000000", 1, "argument n: expected a whole number that fits in int32"],
  ["run affine.onnx --arg x=version-1.npy", 1, "argument x: expected shape [rows, 3], got [2, 3, 4]"],
  ["run affine.onnx --arg x=broken.json", 1, "broken.json:2:4: expected"],
  ["run power.rly --target wsam", 2, "did you mean wasm?"],
  ["run power.rly --thread 1", 2, "Did you mean --threads?"],
  ["rnu power.rly", 2, "Did you mean run?"],
])("%s exits with %i", (line, status, message) => {
  const outcome = sandbox({ "broken.json": "[\n[1 2]]" }).residua(line);
  expect(outcome).toEqual({ status, stdout: "", stderr: expect.stringContaining(message) });
  expect(outcome.stderr).not.toMatch(/^\s+at /m);
});
