// The types of generated control programs. Equal sorts have equal text.
import { tensorOfElements } from "@residua/ir-core";
import type { Value } from "@residua/relay-pe";
import type { Choices } from "../choices.js";

export interface Sort {
  readonly kind: "int" | "bool" | "float" | "vector" | "tuple" | "list" | "option" | "term" | "function" | "ref";
  readonly text: string;
  /** A function's result comes last. */
  readonly inner: readonly Sort[];
}

const plain = (kind: Sort["kind"], text: string): Sort => ({ kind, text, inner: [] });

export const INT: Sort = plain("int", "int32");
export const BOOL: Sort = plain("bool", "bool");
export const FLOAT: Sort = plain("float", "float64");
export const VECTOR: Sort = plain("vector", "Tensor[(5), float64]");
/** Its values have five elements too, so that it flows to and from `VECTOR` without failing. */
export const ANY_VECTOR: Sort = plain("vector", "Tensor[(?), float64]");
export const TERM: Sort = plain("term", "Term");

export const TERM_DEFINITION = "type Term { Hole, Number(int32), Scaled(float64, Term), Pair(Term, Term) }";
const TERM_CONSTRUCTORS: readonly (readonly [string, readonly Sort[]])[] = [
  ["Hole", []],
  ["Number", [INT]],
  ["Scaled", [FLOAT, TERM]],
  ["Pair", [TERM, TERM]],
];

export const tupleText = (fields: readonly string[]): string =>
  `(${fields.join(", ")}${fields.length === 1 ? "," : ""})`;
const texts = (sorts: readonly Sort[]) => sorts.map(({ text }) => text);

export const tuple = (inner: readonly Sort[]): Sort => ({ kind: "tuple", text: tupleText(texts(inner)), inner });
export const list = (item: Sort): Sort => ({ kind: "list", text: `List[${item.text}]`, inner: [item] });
export const option = (item: Sort): Sort => ({ kind: "option", text: `Option[${item.text}]`, inner: [item] });
export const ref = (content: Sort): Sort => ({ kind: "ref", text: `ref(${content.text})`, inner: [content] });
export const func = (params: readonly Sort[], result: Sort): Sort => ({
  kind: "function",
  text: `fn(${texts(params).join(", ")}) -> ${result.text}`,
  inner: [...params, result],
});

/** The first one has no fields. */
export function constructorsOf(sort: Sort): readonly (readonly [string, readonly Sort[]])[] {
  if (sort.kind === "term") return TERM_CONSTRUCTORS;
  if (sort.kind === "list")
    return [
      ["Nil", []],
      ["Cons", [sort.inner[0]!, sort]],
    ];
  return sort.kind === "option"
    ? [
        ["None", []],
        ["Some", sort.inner],
      ]
    : [];
}

/** Data alone can cross the boundary of a program, or of a `grad`. */
export function anySort(choices: Choices, depth: number, onlyData = false): Sort {
  const inner = () => anySort(choices, depth - 1, onlyData);
  const some = (least: number, most: number) => Array.from({ length: choices.between(least, most) }, inner);
  const nested = depth > 0 ? 1 : 0;
  const code = onlyData ? 0 : nested;
  const makers: [number, () => Sort][] = [
    [5, () => INT],
    [4, () => FLOAT],
    [1, () => BOOL],
    [2, () => VECTOR],
    [0.5, () => ANY_VECTOR],
    [1, () => TERM],
    [2 * nested, () => tuple(some(0, 3))],
    [2 * nested, () => list(inner())],
    [nested, () => option(inner())],
    [4 * code, () => func(some(0, 2), inner())],
    [4 * code, () => ref(inner())],
  ];
  return choices.weighted(makers.filter(([weight]) => weight > 0))();
}

export function anyValue(choices: Choices, sort: Sort, depth = 4): Value {
  const float = () => choices.between(0, 12) / 4 - 1.25;
  if (sort.kind === "int") return tensorOfElements("int32", [], [choices.pick([0, 1, 2, 3, 4, 7, -1, -5])]);
  if (sort.kind === "bool") return tensorOfElements("bool", [], [choices.between(0, 1)]);
  if (sort.kind === "float") return tensorOfElements("float64", [], [float()]);
  if (sort.kind === "vector") return tensorOfElements("float64", [5], Array.from({ length: 5 }, float));
  if (sort.kind === "tuple") return sort.inner.map((field) => anyValue(choices, field, depth));
  const [empty, ...others] = constructorsOf(sort);
  const [ctor, fields] = depth > 0 && choices.chance(0.75) ? choices.pick(others) : empty!;
  return { ctor, fields: fields.map((field) => anyValue(choices, field, depth - 1)) };
}
