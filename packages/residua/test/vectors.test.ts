import { DTYPES, type DType, isFloat, tensorOfElements } from "@residua/ir-core";
import { describe, expect, test } from "vitest";
import { compile } from "../src/index.js";
import { times } from "./compiled.js";

/** More than one vector of any width along each axis, and a tail. */
const [ROWS, COLUMNS] = [19, 37];

/** Every result is exact, so the targets agree bit for bit. */
function programOver(dtype: DType): string {
  const arithmetic = dtype === "bool" ? ["logical_and(%x, %y)"] : ["%x + %y", "%x * %y", "maximum(%x, %y) - %y"];
  const results = [
    ...arithmetic,
    ...["float32", "float16", "int32", "uint8", "int16", "bool"].map((to) => `cast(%x, dtype="${to}")`),
    `cast(cast(%y, dtype="float32") * 3f, dtype="${dtype}")`,
    "where(equal(%x, %y), %x, reverse(%y, axis=1))",
    "transpose(%x)",
    `strided_slice(%x, begin=[1], end=[${COLUMNS}], strides=[2], axes=[1])`,
    `nn.pad(%x, 0, pad_width=[[0, 0], [3, 9]], pad_mode="reflect")`,
  ];
  const type = `Tensor[(${ROWS}, ${COLUMNS}), ${dtype}]`;
  return `def @main(%x: ${type}, %y: ${type}) { (${results.join(", ")}) }`;
}

function operand(dtype: DType, step: number) {
  const element = (i: number) => {
    const whole = (i * step) % 251;
    if (dtype === "bool") return whole % 2;
    return isFloat(dtype) ? (whole - 125) / 4 : dtype.startsWith("u") ? whole : whole - 125;
  };
  return tensorOfElements(dtype, [ROWS, COLUMNS], times(ROWS * COLUMNS, element));
}

describe.each(DTYPES)("vectors of %s", (dtype) => {
  test.each(["wasm", "c"] as const)("give what the interpreter gives, on %s", async (target) => {
    const args = [operand(dtype, 7), operand(dtype, 40)];
    const [program, reference] = [
      await compile(programOver(dtype), { target, threads: 1 }),
      await compile(programOver(dtype), { target: "interp" }),
    ];
    expect(program.run(args)).toEqual(reference.run(args));
  });
});
