// The vector operations that the vector extensions cannot spell. Each is one instruction, named in a line of assembly,
// because the intrinsics headers take longer to compile than a small model does.
import { byteWidth, type ValueType } from "@residua/ir-core";
import { tagOf, type Unit } from "../unit.js";

interface Instruction {
  /** In its SSE form. The operands are `a`, or `b` and then `a`. */
  readonly x86: string;
  readonly immediate?: number;
  readonly arm?: string | undefined;
}

export type NativeOperation = "sqrt" | "floor" | "ceil" | "trunc" | "nearest" | "larger" | "smaller";

const ROUNDINGS = { nearest: [8, "n"], floor: [9, "m"], ceil: [10, "p"], trunc: [11, "z"] } as const;

function instructionFor(op: NativeOperation, { type }: ValueType): Instruction | undefined {
  const packed = type === "float32" ? "ps" : type === "float64" ? "pd" : undefined;
  if (op === "sqrt") return { x86: `sqrt${packed}`, arm: "fsqrt" };
  if (op !== "larger" && op !== "smaller")
    return { x86: `round${packed}`, immediate: ROUNDINGS[op][0], arm: `frint${ROUNDINGS[op][1]}` };
  const extremum = op === "larger" ? "max" : "min";
  if (packed) return { x86: extremum + packed };
  const sign = type === "int32" ? "s" : "u";
  return byteWidth(type) === 4 ? { x86: `p${extremum}${sign}d`, arm: sign + extremum } : undefined;
}

/** Pairs of a preprocessor condition and the statement that sets `r` under it. */
function assemblies({ x86, immediate, arm }: Instruction, value: ValueType, binary: boolean): [string, string][] {
  const bytes = byteWidth(value.type) * value.lanes;
  const statement = (text: string, register: string, first = register) =>
    `__asm__("${text}" : "=${register}"(r) : ${binary ? `"${first}"(b), ` : ""}"${register}"(a));`;
  const mode = immediate === undefined ? "" : `$${immediate}, `;
  const extended = `v${bytes === 64 ? x86.replace("round", "rndscale") : x86} ${mode}${binary ? "%2, " : ""}%1, %0`;
  if (bytes === 64) return [["defined(__AVX512F__)", statement(extended, "v")]];
  if (bytes === 32) return [["defined(__AVX2__)", statement(extended, "x")]];
  const level = /^(round|p)/.test(x86) ? "__SSE4_1__" : "__SSE2__";
  const operands = ["%0", "%1", ...(binary ? ["%2"] : [])].map((r) => `${r}.${value.lanes === 4 ? "4s" : "2d"}`);
  const found: [string, string][] = [
    ["defined(__AVX__)", statement(extended, "x")],
    [`defined(${level})`, statement(`${x86} ${mode}${binary ? "%2" : "%1"}, %0`, "x", "0")],
  ];
  return arm ? [...found, ["defined(__aarch64__)", statement(`${arm} ${operands.join(", ")}`, "w")]] : found;
}

/** `portable` sets `r` on every other machine. `larger(a, b)` is `a < b ? b : a`, and `smaller` is `b < a ? b : a`. */
export function native(unit: Unit, op: NativeOperation, value: ValueType, portable: () => string): string {
  const binary = op === "larger" || op === "smaller";
  return unit.helper(`${op}_${tagOf(value)}`, value, binary ? [value, value] : [value], () => {
    const instruction = instructionFor(op, value);
    const choices = (instruction ? assemblies(instruction, value, binary) : []).map(
      ([condition, statement], i) => `#${i === 0 ? "if" : "elif"} ${condition}\n${statement}\n`,
    );
    const body = choices.length > 0 ? `${choices.join("")}#else\n${portable()}\n#endif` : portable();
    return `${unit.type(value)} r = a;\n${body}\nreturn r;`;
  });
}

/** The file forbids contraction, so a fused multiply-add is asked for by name wherever the machine has one. */
export function fusedMultiplyAdd(unit: Unit, value: ValueType): string {
  return unit.define(`fma_${tagOf(value)}`, (name) => {
    const single = value.type === "float32";
    const type = unit.type(value);
    const bytes = byteWidth(value.type) * value.lanes;
    const macro = (text: string) => `#define ${name}(a, b, c) ${text}`;
    const plain = `#else\n${macro("((a) * (b) + (c))")}\n#endif`;
    if (value.lanes === 1)
      return `#if defined(__FMA__) || defined(__aarch64__)\n${macro(`__builtin_fma${single ? "f" : ""}(a, b, c)`)}\n${plain}`;
    const x86 = `__builtin_ia32_vfmadd${single ? "ps" : "pd"}`;
    const builtins = {
      16: [
        ["defined(__FMA__)", `${x86}(a, b, c)`],
        ["defined(__aarch64__)", `__builtin_aarch64_fmav${single ? "4sf" : "2df"}(a, b, c)`],
      ],
      32: [["defined(__FMA__)", `${x86}256(a, b, c)`]],
      64: [["defined(__AVX512F__)", `${x86}512_mask(a, b, c, -1, 4)`]],
    }[bytes]!;
    return [
      "#if defined(__clang__)",
      `INLINE ${type} ${name}(${type} a, ${type} b, ${type} c) {`,
      "#pragma STDC FP_CONTRACT ON\n  return a * b + c;\n}",
      ...builtins.map(([condition, call]) => `#elif ${condition}\n${macro(call!)}`),
      plain,
    ].join("\n");
  });
}
