// Empty projects outside the checkout, to install into as a user would.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { manifestOf, ROOT } from "./workspace.mjs";

export const scratch = mkdtempSync(join(tmpdir(), "residua-release-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

/** What the command prints. It throws, with all of that, if the command fails. */
export function run(cwd, command, args, env = {}) {
  try {
    return execFileSync(command, args, { cwd, env: { ...process.env, ...env }, encoding: "utf8", stdio: "pipe" });
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}

export const pnpm = (cwd, args, env) => run(cwd, "npx", ["--yes", manifestOf(ROOT).packageManager, ...args], env);

export function emptyProject(name) {
  const folder = join(scratch, name);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, type: "module" }));
  return folder;
}

/** The tarball of each package, by name. The packages must be built. */
export function packAll(packages) {
  const pack = (folder) => JSON.parse(pnpm(folder, ["pack", "--json", "--pack-destination", scratch])).filename;
  return new Map([...packages].map(([name, { folder }]) => [name, pack(folder)]));
}

const CUBE = `
def @cube(%x: Tensor[(2), float32]) { sum(%x * %x * %x) }
def @main(%x: Tensor[(2), float32]) { grad(@cube)(%x).1.0 }
`;

/** Has the project's own `residua` command differentiate a program, on each target, and build one that runs alone. */
export function expectWorkingCommand(project) {
  const residua = (...args) => run(project, join(project, "node_modules/.bin/residua"), args);
  writeFileSync(join(project, "cube.rly"), CUBE);
  for (const target of ["interp", "wasm", "c"]) {
    const printed = residua("run", "cube.rly", "--arg", "x=[1, 2]", "--target", target, "--json");
    assert.deepEqual(JSON.parse(printed).data, [3, 12], `the gradient on ${target}`);
  }
  residua("build", "cube.rly", "--out", "built");
  const script = `
    const program = await (await import("./built/index.js")).load();
    console.log(program.run([{ dtype: "float32", shape: [2], data: Float32Array.of(1, 2) }]).data.join());`;
  assert.equal(run(project, process.execPath, ["--input-type=module", "--eval", script]), "3,12\n");
}
