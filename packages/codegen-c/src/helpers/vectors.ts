import { byteWidth, isFloat, type ValueType } from "@residua/ir-core";
import { signedOf, tagOf, type Unit } from "../unit.js";
import { native } from "./instructions.js";

export const elementOf = ({ type }: ValueType): ValueType => ({ type, lanes: 1 });
export const maskOf = ({ type, lanes }: ValueType): ValueType => signedOf(byteWidth(type), lanes);
export const eachLane = (lanes: number, value: string): string => `for (int i = 0; i < ${lanes}; i++) r[i] = ${value};`;

/** Subtracting zero changes no value, not even a negative zero. */
export function broadcast(unit: Unit, value: ValueType): string {
  return unit.define(
    `splat_${tagOf(value)}`,
    (name) => `#define ${name}(a) ((${unit.type(elementOf(value))})(a) - (${unit.type(value)}){0})`,
  );
}

/** The lanes of `b` where the mask `a` is set, and of `c` elsewhere. */
export function blend(unit: Unit, value: ValueType): string {
  return unit.helper(`select_${tagOf(value)}`, value, [maskOf(value), value, value], () => {
    const bits = unit.type(maskOf(value));
    return `return (${unit.type(value)})((a & (${bits})b) | (~a & (${bits})c));`;
  });
}

/** `max` or `min`, except that a NaN in `b` is passed over. */
export function orderedExtremum(unit: Unit, op: "min" | "max", value: ValueType): string {
  const name = op === "max" ? "larger" : "smaller";
  const takesSecond = op === "max" ? "a < b" : "b < a";
  if (value.lanes === 1)
    return unit.helper(`${name}_${tagOf(value)}`, value, [value, value], () => `return ${takesSecond} ? b : a;`);
  return native(
    unit,
    name,
    value,
    () => `r = ${blend(unit, value)}((${unit.type(maskOf(value))})(${takesSecond}), b, a);`,
  );
}

export function extremum(unit: Unit, op: "min" | "max", value: ValueType): string {
  if (!isFloat(value.type)) return orderedExtremum(unit, op, value);
  return unit.helper(`${op}_${tagOf(value)}`, value, [value, value], () => {
    const ordered = `${orderedExtremum(unit, op, value)}(a, b)`;
    if (value.lanes === 1) return `return b != b ? b : ${ordered};`;
    const bits = unit.type(maskOf(value));
    return `/* A lane of ones is a NaN. */\nreturn (${unit.type(value)})((${bits})${ordered} | (${bits})(b != b));`;
  });
}

/** A macro of two vectors and the lanes to pick. GCC has had `__builtin_shufflevector` only since version 12. */
export function permutation(unit: Unit, result: ValueType, source: ValueType): string {
  const sameLanes = result.lanes === source.lanes;
  return unit.define(`shuffle_${tagOf(source)}${sameLanes ? "" : `_${tagOf(result)}`}`, (name) => {
    const [from, to] = [unit.type(source), unit.type(result)];
    const macro = (text: string) => `#define ${name}(a, b, ...) ${text}`;
    const older = sameLanes
      ? [macro(`__builtin_shuffle(a, b, (${unit.type(maskOf(source))}){__VA_ARGS__})`)]
      : [
          `INLINE ${to} ${name}_of(${from} a, ${from} b, const int *picks) {`,
          `  ${to} r = {0};`,
          `  ${eachLane(result.lanes, `(picks[i] < ${source.lanes} ? a : b)[picks[i] % ${source.lanes}]`)}`,
          "  return r;\n}",
          macro(`${name}_of(a, b, (const int[]){__VA_ARGS__})`),
        ];
    const newer = macro("__builtin_shufflevector(a, b, __VA_ARGS__)");
    return ["#if defined(__clang__) || __GNUC__ >= 12", newer, "#else", ...older, "#endif"].join("\n");
  });
}
