import type { Choices } from "../choices.js";
import type { Sample } from "../sample.js";
import { declare, expression, type Recursion, type Scope, type Variable } from "./expressions.js";
import { anySort, anyValue, FLOAT, INT, list, ref, TERM_DEFINITION } from "./sorts.js";

const RUNS = 3;

/** A program of closures, cells, data types, recursion and branches, and with `gradients`, of `grad` too. */
export function controlProgram(choices: Choices, gradients: boolean): Sample {
  let count = 0;
  const fresh = () => `%v${count++}`;
  const base: Scope = { variables: [], recursions: [], depth: 4, gradients, fresh };

  // Each global counts its first parameter down when it calls any other, so they may be mutually recursive.
  const globals = choices
    .several(0, 3, (part) => ({
      part,
      params: part.several(0, 2, (each) => anySort(each, 2)),
      result: anySort(part, 2),
    }))
    .map((global, i) => ({ ...global, name: `@g${i}` }));
  const callable = (fixed: Recursion["fixed"]) => globals.map((global) => ({ ...global, fixed }));
  const definitions = globals.map(({ name, part, params, result }) => {
    const variables = [{ name: "%fuel", sort: INT }, ...params.map((sort) => ({ name: fresh(), sort }))];
    const last = expression(part, result, { ...base, variables, depth: 2 });
    const step = expression(part, result, { ...base, variables, recursions: callable(() => "%fuel - 1") });
    return `def ${name}(${declare(variables)}) -> ${result.text} {\nif (%fuel <= 0) {\n${last}\n} else {\n${step}\n}\n}`;
  });

  const sorts = [INT, FLOAT, FLOAT, list(FLOAT), ...choices.several(0, 3, (part) => anySort(part, 2, true))];
  const params = sorts.map((sort, i): Variable => ({ name: `%p${i}`, sort }));
  const recursions = callable((part) => part.pick(["1", "floor_mod(%p0, 3)", "2"]));
  const cell = { name: "%log", sort: ref(choices.pick([INT, FLOAT])) };
  const scope = { ...base, variables: [...params, cell], recursions, depth: choices.between(3, 6) };
  const start = `let %log = ref(${cell.sort.inner[0] === INT ? "0" : "%p1"});`;
  const isGradient = gradients && choices.chance(0.7);
  const result = expression(choices, isGradient ? FLOAT : anySort(choices, 2, true), scope);
  const body = isGradient
    ? `grad(fn(%p1: float64, %p2: float64) {\n${start}\n${result} + cast(ref_read(%log), dtype="float64") * ${cell.sort.inner[0] === INT ? 0 : 1}f64\n})(%p1, %p2)`
    : `${start}\n(${result}, ref_read(%log))`;

  const data = choices.part("arguments");
  const fixed = params.filter((_, i) => !(isGradient && (i === 1 || i === 2)) && data.chance(0.25));
  const values = (variables: readonly Variable[]) =>
    Object.fromEntries(variables.map(({ name, sort }) => [name.slice(1), anyValue(data.part("value"), sort)]));
  const constants = values(fixed);
  return {
    source: [TERM_DEFINITION, ...definitions, `def @main(${declare(params)}) {\n${body}\n}`].join("\n"),
    runs: Array.from({ length: RUNS }, () => ({ ...values(params), ...constants })),
    constants: Object.keys(constants),
    tolerance: { relative: 1e-7, scale: 1 },
    differentiated: isGradient ? ["p1", "p2"] : undefined,
  };
}
