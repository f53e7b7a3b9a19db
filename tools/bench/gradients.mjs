// gradients.mjs [PATTERN [TARGET...]]: prints the time of `grad(f)` over that of `f`, for one operator at a time on one
// thread. `f` weights the operator's result by an argument, so that the adjoint is not known at compile time.
import { compile } from "residua";
import { GRADIENT_CASES } from "./gradient-cases.mjs";
import { countOf, randomFloats } from "./random.mjs";

const ROUNDS = 4;
const ROUND_MS = 15;

const floats = (shape, seed) => ({ dtype: "float32", shape, data: randomFloats(countOf(shape), 0.1, seed) });
const integers = (shape, limit) => ({
  dtype: "int32",
  shape,
  data: Int32Array.from(randomFloats(countOf(shape), limit, 9), Math.abs),
});
const declared = (values) =>
  Object.entries(values).map(([name, { dtype, shape }]) => `%${name}: Tensor[(${shape}), ${dtype}]`);

/** The least time of each call. They take turns, so that a busy machine slows them alike. */
function leastMs(calls) {
  const least = calls.map(() => Number.POSITIVE_INFINITY);
  for (let round = 0; round < ROUNDS; round++)
    for (const [i, call] of calls.entries())
      for (const end = performance.now() + ROUND_MS; performance.now() < end; ) {
        const start = performance.now();
        call.run();
        least[i] = Math.min(least[i], performance.now() - start);
      }
  return least;
}

async function ratios({ expression, shapes, picks, sparse }, target) {
  const inputs = Object.fromEntries(shapes.map((shape, i) => ["ab"[i], floats(shape, i)]));
  const args = { ...inputs, ...(picks && { i: integers(...picks) }) };
  const programs = [];
  const bound = async (body, options) => {
    programs.push(await compile(`def @main(${declared(args)}) { ${body} }`, { target, threads: 1, ...options }));
    return programs.at(-1).bind(args);
  };
  args.r = floats((await bound(expression, { target: "wasm" })).run().shape, 5);
  const gradient = `grad(fn (${declared(inputs)}) { ${expression} * %r })(${Object.keys(inputs).map((name) => `%${name}`)})`;
  const [forward, on, off, writing = 0] = leastMs([
    await bound(`${expression} * %r`),
    await bound(gradient),
    await bound(gradient, { zeroElimination: false }),
    ...(sparse ? [await bound("zeros_like(%a)")] : []),
  ]);
  for (const program of programs) program.dispose();
  return [on, off].map((ms) => (ms / (forward + writing)).toFixed(1));
}

const [pattern = "", ...chosen] = process.argv.slice(2);
const targets = chosen.length > 0 ? chosen : ["wasm", "c"];
const printRow = (cells) => console.log(`| ${cells.join(" | ")} |`);
printRow(["Operator", ...targets.flatMap((target) => [target, `${target}, zero elimination off`])]);
printRow(["---", ...targets.flatMap(() => ["--:", "--:"])]);
for (const [name, each] of Object.entries(GRADIENT_CASES).filter(([name]) => name.match(pattern))) {
  const cells = [name];
  for (const target of targets) cells.push(...(await ratios(each, target)));
  printRow(cells);
}
