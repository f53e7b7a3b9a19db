import { expect, test } from "vitest";
import { checkModule, orRefuse, printModule } from "../src/index.js";
import { RULES, refusal, typed } from "./relay.js";

const times = (count: number, each: (i: number) => string) => Array.from({ length: count }, (_, i) => each(i)).join("");
const main = (body: string) => `def @main(%x0: int32) { ${body} }`;
const branches = (n: number) => main(`${"if (True) { ".repeat(n)}%x0${" } else { 0 }".repeat(n)}`);

/** Well past the depth at which a recursive walk overflows the stack. */
const N = 12_000;

test.each([
  ["lets", main(`${times(N, (i) => `let %x${i + 1} = %x${i} + 1;`)} %x${N}`)],
  ["shared graph nodes", main(`%0 = %x0; ${times(N, (i) => `%${i + 1} = %${i} + %${i};`)} %${N}`)],
  ["nested calls", main(`${"negative(".repeat(N)}%x0${")".repeat(N)}`)],
  ["a list", main(`${"Cons(1, ".repeat(N)}Nil${")".repeat(N)}`)],
  ["functions", `${main("@f0(%x0)")} ${times(N, (i) => `def @f${i}(%x) { @f${i + 1}(%x) }`)} def @f${N}(%x) { %x }`],
  ["branches", branches(4000)],
])("%s go through every step without the call stack, and stay linear in size", (_, text) => {
  const module = typed(text);
  orRefuse(checkModule(module, RULES));
  expect(printModule(module).length).toBeLessThan(20 * text.length);
});

test.each([
  ["branches", branches(5000), "may nest at most 4096 deep"],
  ["types", `def @main(%x: ${"(".repeat(N)}int32${")".repeat(N)}) { 1 }`, "may nest at most 256 deep"],
  ["attributes", main(`add(1, a=${"[".repeat(N)})`), "may nest at most 256 deep"],
  ["inferred types that deepen", main(`${times(N, (i) => `let %x${i + 1} = (%x${i},);`)} %x${N}`), "256"],
  ["inferred types that double", main(`${times(60, (i) => `let %x${i + 1} = (%x${i}, %x${i});`)} %x60`), "250000"],
])("%s are refused past their limit", (_, text, message) => {
  expect(refusal(text)).toContain(message);
});
