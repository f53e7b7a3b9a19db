import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  add,
  cast,
  int,
  type LoopFunction,
  type LoopProgram,
  literal,
  load,
  StatementBuilder,
  unary,
  WORKSPACE,
} from "@residua/ir-core";
import { expect, onTestFinished, test } from "vitest";
import { emitC, MACHINE_DECLARATION } from "../src/index.js";

function define(name: string, write: (b: StatementBuilder) => void): LoopFunction {
  const b = new StatementBuilder();
  write(b);
  return { name, params: [], results: [], body: b.statements };
}

const programOf = (...functions: LoopFunction[]): LoopProgram => ({
  functions,
  exports: ["main"],
  threads: 1,
  constantBytes: 0,
  workspaceBytes: 8,
});

const MAIN = `#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
${MACHINE_DECLARATION}
bool residua_run_main(const residua_machine *);
int main(void) {
  double total = 0;
  residua_run_main(&(residua_machine){.workspace = (char *)&total});
  printf("%.17g", total);
}`;

/** The number that the program leaves in its workspace, when compiled once with each list of flags. */
function run(text: string, parts: readonly string[][] = [[]]): number {
  const cwd = mkdtempSync(join(tmpdir(), "residua-c-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  writeFileSync(join(cwd, "program.c"), text);
  writeFileSync(join(cwd, "main.c"), MAIN);
  const cc = (...args: string[]) => execFileSync(process.env.CC ?? "cc", args, { cwd });
  for (const [i, flags] of parts.entries()) cc(...flags, "-c", "program.c", "-o", `${i}.o`);
  cc("main.c", ...parts.map((_, i) => `${i}.o`));
  return Number(execFileSync("./a.out", { cwd }));
}

const total = load("float64", WORKSPACE, int(0));

test("any text can name a variable", () => {
  const names = ["a.b", "a/b", "int", "*/ #error", "context", "workspace", "fn_main", "名前", "", "1st"];
  const main = define("main", (b) => {
    const values = names.map((name) => b.let(name, add(total, 1)));
    b.store(
      WORKSPACE,
      0,
      values.reduce((x, y) => add(x, y)),
    );
  });
  expect(run(emitC(programOf(main)))).toBe(names.length);
});

test.each([0.1, 5e-324, -1.7976931348623157e308, 2 ** 53 + 2])("the constant %d is exact", (value) => {
  const main = define("main", (b) => b.store(WORKSPACE, 0, literal("float64", value)));
  expect(run(emitC(programOf(main)))).toBe(value);
});

test.each([1, 3, 7])("a divisible file links from %i parts", (count) => {
  const kernels = [2, 3, 4, 5].map((steps) =>
    define(`kernel${steps}`, (b) => b.for("i", steps, (i) => b.store(WORKSPACE, 0, add(total, cast("float64", i))))),
  );
  const main = define("main", (b) => {
    for (const { name } of kernels) b.call(name, []);
  });
  const parts = Array.from({ length: count }, (_, i) => [`-DPARTS=${count}`, `-DPART=${i}`]);
  expect(run(emitC(programOf(...kernels, main), { divisible: true }), parts)).toBe(1 + 3 + 6 + 10);
});

test("an operation that lowering should have expanded is named", () => {
  const main = define("main", (b) => b.store(WORKSPACE, 0, unary("exp", total)));
  expect(() => emitC(programOf(main))).toThrow("exp must be expanded");
});
