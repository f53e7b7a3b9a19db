// The first Futamura projection: an interpreter specialised to its program is that program, compiled.
import { readFileSync } from "node:fs";
import { compile, inspect } from "residua";
import { printTimes } from "./measure.mjs";

const source = readFileSync(new URL("interpreter.rly", import.meta.url), "utf8");
const make =
  (ctor) =>
  (...fields) => ({ ctor, fields });
const [number, variable, add, multiply, tanh, bind] = ["Number", "Var", "Add", "Multiply", "Tanh", "Let"].map(make);

// GELU: let square = x * x in 0.5 * x * (1 + tanh(x * (0.7978846 + 0.0356774 * square)))
const [square, outer] = [variable(0), variable(1)];
const inner = multiply(outer, add(number(0.7978846), multiply(number(0.0356774), square)));
const formula = bind(
  multiply(variable(0), variable(0)),
  multiply(multiply(number(0.5), outer), add(number(1), tanh(inner))),
);
const direct = `def @main(%x: Tensor[(1024), float32]) {
  0.5 * %x * (1.0 + tanh(%x * (0.7978846 + 0.0356774 * (%x * %x))))
}`;

const constants = { formula };
console.log(inspect(source, { constants }).text("residual"));

const x = { dtype: "float32", shape: [1024], data: Float32Array.from({ length: 1024 }, (_, i) => i / 128 - 4) };
printTimes({
  "written directly": (await compile(direct)).bind({ x }),
  specialised: (await compile(source, { constants })).bind({ x }),
  "with the evaluator off": (await compile(source, { constants, partialEvaluation: false })).bind({ x }),
});
