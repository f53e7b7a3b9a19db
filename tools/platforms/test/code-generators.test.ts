import { emitC } from "@residua/codegen-c";
import { emitWasm, printWat } from "@residua/codegen-wasm";
import { byteWidth, checkLoopProgram, fromBytes, LoopInterpreter, orRefuse } from "@residua/ir-core";
import { createWasmMachine, hasRelaxedSimd } from "@residua/runtime";
import { describe, expect, test } from "vitest";
import { compile as assemble } from "watr";
import { folderWith } from "./folders.js";
import { operationsOn, type Trial, TYPES } from "./operations.js";
import { STATEMENTS } from "./statements.js";
import { compileAndRun, TOOLCHAINS } from "./toolchains.js";

type Run = (trial: Trial) => { finished: boolean; workspace: Uint8Array };

const interpret: Run = ({ program, constants }) => {
  const interpreter = new LoopInterpreter(orRefuse(checkLoopProgram(program)));
  interpreter.memory.set(constants, interpreter.constants);
  const finished = interpreter.call("main") !== undefined;
  return { finished, workspace: interpreter.memory.subarray(interpreter.workspace) };
};

/** With `viaText`, the module that runs is what another assembler makes of the text format. */
const onWasm =
  (viaText: boolean): Run =>
  ({ program, constants }) => {
    const options = { shared: false, relaxedSimd: hasRelaxedSimd() };
    const image = emitWasm(program, options);
    const machine = createWasmMachine(
      viaText ? { ...image, code: new Uint8Array(assemble(printWat(program, options))) } : image,
    );
    machine.bytes.set(constants, machine.constantsOffset);
    return { finished: machine.entry("main")(), workspace: machine.bytes.subarray(machine.workspaceOffset) };
  };

const harness = ({ program, constants }: Trial) => `${emitC(program, { internal: true })}
#include <stdio.h>
static unsigned char constants[] = {${[...constants, 0]}};
static char workspace[${program.workspaceBytes}];
int main(void) {
  residua_machine machine = {.constants = (char *)constants, .workspace = workspace};
  putchar(residua_run_main(&machine));
  return fwrite(workspace, sizeof workspace, 1, stdout) != 1;
}
`;

const BACK_ENDS: { name: string; vectorBytes: number; run: Run }[] = [
  { name: "wasm", vectorBytes: 16, run: onWasm(false) },
  { name: "the text of wasm", vectorBytes: 16, run: onWasm(true) },
  ...TOOLCHAINS.filter(({ forThreads }) => !forThreads).map((toolchain) => ({
    ...toolchain,
    run(trial: Trial) {
      const printed = compileAndRun(folderWith([["main.c", harness(trial)]]), toolchain, ["main.c"]);
      return { finished: printed[0] === 1, workspace: printed.subarray(1) };
    },
  })),
];

/** By the name of the trial. The interpreter is slow, and most back ends are given the same programs. */
const references = new Map<string, ReturnType<Run>>();

function expectSame(name: string, trial: Trial, run: Run): void {
  if (!references.has(name)) references.set(name, interpret(trial));
  const [expected, found] = [references.get(name)!, run(trial)];
  expect(found.finished).toBe(expected.finished);
  const differences = trial.results.flatMap(({ name, type: dtype, at, bytes }) => {
    const [wanted, given] = [expected, found].map(({ workspace }) => {
      const own = Uint8Array.from(workspace.subarray(at, at + bytes));
      return [...fromBytes({ dtype, shape: [bytes / byteWidth(dtype)], bytes: own }).data];
    });
    const i = wanted!.findIndex((value, k) => !Object.is(value, given![k]));
    return i < 0 ? [] : { name, element: i, expected: wanted![i], found: given![i] };
  });
  expect(differences).toEqual([]);
}

describe.each(BACK_ENDS)("$name agrees with the interpreter of loop IR", ({ vectorBytes, run }) => {
  test.each(TYPES)("on every operation on %s", (type) =>
    expectSame(`${type} ${vectorBytes}`, operationsOn(type, vectorBytes), run),
  );
  test.each(Object.entries(STATEMENTS))("on %s", (name, make) => expectSame(name, make(), run));
});
