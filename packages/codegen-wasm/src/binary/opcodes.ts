const BULK = 0xfc0000;
const SIMD = 0xfd0000;
const ATOMIC = 0xfe0000;

const ORDERED = "eq ne lt_s lt_u gt_s gt_u le_s le_u ge_s ge_u";
const INTEGER = "add sub mul div_s div_u rem_s rem_u and or xor shl shr_s shr_u";
const COMPARE = "eq ne lt gt le ge";
const FLOAT = "abs neg ceil floor trunc nearest sqrt add sub mul div";
const FLOAT_LANES = "sqrt add sub mul div min max pmin pmax";
const CONVERT = "convert_i32_s convert_i32_u convert_i64_s convert_i64_u";
const TRUNCATE = "trunc_sat_f32_s trunc_sat_f32_u trunc_sat_f64_s trunc_sat_f64_u";
const LANE = "extract_lane replace_lane";
const SHIFT = "shl shr_s shr_u add";

/** For each family, runs of names with consecutive codes. A prefix byte sits in a code's third byte. */
// biome-ignore format: a table
const RUNS = {
  "": { 0: "unreachable nop block loop if else", 11: "end br br_if br_table return call", 26: "drop select" },
  local: { 32: "get set tee" },
  global: { 35: "get set" },
  memory: { [BULK + 10]: "copy fill", [ATOMIC]: "atomic.notify atomic.wait32" },
  i32: {
    40: "load", 44: "load8_s load8_u load16_s load16_u", 54: "store", 58: "store8 store16", 65: "const",
    69: `eqz ${ORDERED}`, 106: INTEGER, 167: "wrap_i64", 188: "reinterpret_f32", 192: "extend8_s extend16_s",
    [BULK]: TRUNCATE, [ATOMIC + 0x10]: "atomic.load", [ATOMIC + 0x17]: "atomic.store", [ATOMIC + 0x1e]: "atomic.rmw.add",
  },
  i64: {
    41: "load", 55: "store", 66: "const", 80: `eqz ${ORDERED}`, 124: INTEGER,
    172: "extend_i32_s extend_i32_u", 189: "reinterpret_f64", [BULK + 4]: TRUNCATE,
    [ATOMIC + 0x11]: "atomic.load", [ATOMIC + 0x18]: "atomic.store", [ATOMIC + 0x1f]: "atomic.rmw.add",
  },
  f32: {
    42: "load", 56: "store", 67: "const", 91: COMPARE, 139: FLOAT, 178: `${CONVERT} demote_f64`,
    190: "reinterpret_i32",
  },
  f64: {
    43: "load", 57: "store", 68: "const", 97: COMPARE, 153: FLOAT, 183: `${CONVERT} promote_f32`,
    191: "reinterpret_i64",
  },
  v128: {
    [SIMD]: "load load8x8_s load8x8_u load16x4_s load16x4_u",
    [SIMD + 9]: "load32_splat load64_splat store const", [SIMD + 77]: "not and andnot or xor bitselect",
    [SIMD + 86]: "load32_lane load64_lane", [SIMD + 90]: "store32_lane store64_lane load32_zero load64_zero",
  },
  i8x16: { [SIMD + 13]: "shuffle" },
  i16x8: { [SIMD + 135]: "extend_low_i8x16_s extend_high_i8x16_s extend_low_i8x16_u" },
  i32x4: {
    [SIMD + 167]: "extend_low_i16x8_s extend_high_i16x8_s extend_low_i16x8_u",
    [SIMD + 17]: "splat", [SIMD + 27]: LANE, [SIMD + 55]: ORDERED, [SIMD + 160]: "abs neg", [SIMD + 171]: SHIFT,
    [SIMD + 177]: "sub", [SIMD + 181]: "mul min_s min_u max_s max_u",
    [SIMD + 248]: "trunc_sat_f32x4_s trunc_sat_f32x4_u", [SIMD + 267]: "relaxed_laneselect",
  },
  i64x2: {
    [SIMD + 18]: "splat", [SIMD + 29]: LANE, [SIMD + 192]: "abs neg", [SIMD + 203]: SHIFT, [SIMD + 209]: "sub",
    [SIMD + 213]: "mul eq ne lt_s gt_s le_s ge_s",
  },
  f32x4: {
    [SIMD + 19]: "splat", [SIMD + 31]: LANE, [SIMD + 65]: COMPARE, [SIMD + 103]: "ceil floor trunc nearest",
    [SIMD + 224]: "abs neg", [SIMD + 227]: FLOAT_LANES, [SIMD + 250]: "convert_i32x4_s convert_i32x4_u",
    [SIMD + 261]: "relaxed_madd",
  },
  f64x2: {
    [SIMD + 20]: "splat", [SIMD + 33]: LANE, [SIMD + 71]: COMPARE, [SIMD + 116]: "ceil floor", [SIMD + 122]: "trunc",
    [SIMD + 148]: "nearest", [SIMD + 236]: "abs neg", [SIMD + 239]: FLOAT_LANES, [SIMD + 263]: "relaxed_madd",
  },
} as const;

/** What stands before the dot in an instruction's name. */
export type Family = keyof typeof RUNS;
export type Opcodes = Readonly<Record<Family, ReadonlyMap<string, number>>>;

let table: Opcodes | undefined;

function expand(runs: Readonly<Record<number, string>>): Map<string, number> {
  const named = Object.entries(runs).flatMap(([first, names]) =>
    names.split(" ").map((name, i): [string, number] => [name, Number(first) + i]),
  );
  return new Map(named);
}

export function opcodes(): Opcodes {
  table ??= Object.fromEntries(Object.entries(RUNS).map(([family, runs]) => [family, expand(runs)])) as never;
  return table;
}
