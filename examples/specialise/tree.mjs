// A recursive model specialised to one tree becomes a straight line, in which a phrase that recurs is computed once.
import { readFileSync } from "node:fs";
import { compile, inspect } from "residua";
import { printTimes } from "./measure.mjs";

const source = readFileSync(new URL("tree.rly", import.meta.url), "utf8");
const parse = (item) =>
  Array.isArray(item) ? { ctor: "Join", fields: item.map(parse) } : { ctor: "Word", fields: [item] };
const filled = (rows, columns) => ({
  dtype: "float32",
  shape: [rows, columns],
  data: Float32Array.from({ length: rows * columns }, (_, i) => Math.sin(i) / 4),
});

// ((the cat) (saw ((the dog) (chase (the cat)))))
const phrase = parse([
  [0, 1],
  [
    2,
    [
      [0, 3],
      [4, [0, 1]],
    ],
  ],
]);
const constants = { phrase };
console.log(inspect(source, { constants }).text("residual"));

const weights = { words: filled(8, 16), mix: filled(16, 32) };
printTimes({
  "for any tree": (await compile(source)).bind({ phrase, ...weights }),
  specialised: (await compile(source, { constants })).bind(weights),
  "with the evaluator off": (await compile(source, { constants, partialEvaluation: false })).bind(weights),
});
