import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { sandbox } from "./command.js";

test.each([
  ["wasm", ["index.d.ts", "index.js", "model.wasm", "weights.bin"]],
  ["c", ["example.c", "model.c", "model.h", "weights.bin"]],
])("a build for %s replaces an earlier one, and leaves other files alone", (target, names) => {
  const { residua, path } = sandbox();
  residua(`build power.rly --target ${target} --out out`);
  writeFileSync(path("out/notes.txt"), "mine");
  const { files } = JSON.parse(residua(`build affine.onnx --target ${target} --out out --json`).stdout);
  expect(readdirSync(path("out"))).toEqual(expect.arrayContaining([...names, "notes.txt"]));
  expect(readdirSync(path("out"))).toHaveLength(files.length + 1);
  for (const { name, bytes } of files) expect(readFileSync(path(`out/${name}`))).toHaveLength(bytes);
});

test("a file of the user's own is replaced only by force", () => {
  const { residua, path } = sandbox({ "index.js": "mine" });
  expect(residua("build power.rly --out .")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("replace index.js"),
  });
  expect([readFileSync(path("index.js"), "utf8"), existsSync(path("model.wasm"))]).toEqual(["mine", false]);
  expect(residua("build power.rly --out . --force").status).toBe(0);
});

test("inside a CommonJS package, only a new folder is marked as ES modules", () => {
  const { residua, path } = sandbox({ "package.json": '{ "type": "commonjs" }' });
  mkdirSync(path("src"));
  for (const out of ["model", "src"]) residua(`build power.rly --out ${out}`);
  expect(JSON.parse(readFileSync(path("model/package.json"), "utf8"))).toEqual({ type: "module" });
  expect(existsSync(path("src/package.json"))).toBe(false);
});

test("a build that fails writes nothing", () => {
  const { residua, path } = sandbox();
  expect([residua("build unsupported.onnx --out new").status, existsSync(path("new"))]).toEqual([1, false]);
  mkdirSync(path("out/model.wasm"), { recursive: true });
  expect(residua("build power.rly --out out --force").stderr).toContain("a folder is in the way");
  expect(readdirSync(path("out"))).toEqual(["model.wasm"]);
});

test("a build leaves the weights of one for the other target alone", () => {
  const { residua } = sandbox();
  residua("build power.rly --target c --out out");
  expect(residua("build power.rly --out out").stderr).toContain("the weights.bin that model.h needs");
});
