import { expect, test } from "vitest";
import {
  add,
  apply,
  cast,
  checkLoopProgram,
  type Expr,
  int,
  LoopInterpreter,
  type LoopProgram,
  literal,
  lt,
  mul,
  StatementBuilder,
  variable,
  WORKSPACE,
} from "../src/index.js";

function programOf(write: (code: StatementBuilder) => void): LoopProgram {
  const code = new StatementBuilder();
  write(code);
  const functions = [{ name: "main", params: [], results: [], body: code.statements }];
  return { functions, exports: ["main"], threads: 1, constantBytes: 0, workspaceBytes: 64 };
}

test("the interpreter runs loops, blocks and stores in order", () => {
  const program = programOf((code) =>
    code.for("i", 5, (i) => {
      const power = code.mutable("power", 1);
      code.while(lt(power, mul(i, 10)), () => code.assign(power, mul(power, 2)));
      code.store(WORKSPACE, i, cast("uint8", power));
    }),
  );
  expect(checkLoopProgram(program)._tag).toBe("Right");
  const machine = new LoopInterpreter(program);
  machine.call("main", []);
  expect([...machine.memory.subarray(machine.workspace, machine.workspace + 5)]).toEqual([1, 16, 32, 32, 64]);
});

test.each<[string, (code: StatementBuilder) => void]>([
  [
    "i is not in scope",
    (code) => {
      let counter: Expr = int(0);
      code.for("i", 2, (i) => {
        counter = i;
      });
      code.let("after", add(counter, 1));
    },
  ],
  [
    "x is assigned, but is not mutable",
    (code) => {
      const x = variable("x");
      code.emit({ kind: "let", variable: x, value: int(0), mutable: false });
      code.assign(x, 1);
    },
  ],
  ["break is outside the block done", (code) => code.emit({ kind: "break", label: { name: "done" } })],
  ["there is no function missing", (code) => code.let("y", apply("missing", [], "int32"))],
  ["store takes addressx1, indexx1", (code) => code.store(int(0), 0, literal("int32", 1))],
])("the checker says that %s", (message, write) => {
  expect(checkLoopProgram(programOf(write))).toMatchObject({ left: { message: expect.stringContaining(message) } });
});
