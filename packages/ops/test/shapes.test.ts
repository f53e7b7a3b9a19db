import { readFileSync } from "node:fs";
import { type Attributes, orRefuse, printType, size, type TensorType, tensorType } from "@residua/ir-core";
import { expect, test } from "vitest";
import { evaluateExtent, OPERATORS, typeRules } from "../src/index.js";
import { call, wholeNumbers } from "./call.js";

const floats = (...dims: (number | string)[]) =>
  tensorType(
    "float32",
    dims.map((dim) => (typeof dim === "number" || dim === "?" ? dim : size(dim))),
  );
const typeOf = (op: string, args: TensorType[], attrs: Attributes = {}) =>
  orRefuse(typeRules(OPERATORS).resultType(op, args, attrs)) as TensorType;

test.each<[string, TensorType[], Attributes]>([
  ["reshape", [floats("n", 6, "n")], { newshape: [-1, 0, 1] }],
  ["nn.conv2d", [floats(1, 2, "n", 9), floats(3, 2, 3, 3)], { strides: [2, 3], padding: [1, 0] }],
  ["nn.conv2d_transpose", [floats(1, 2, "n", 2), floats(2, 1, 3, 3)], { strides: [2, 3], padding: [1, 0] }],
  ["nn.max_pool", [floats(1, 1, "n")], { pool_size: [2], strides: [3], padding: [1], ceil_mode: true }],
  ["slice", [floats("n")], { begin: [-4], end: [0], strides: [-2] }],
  ["matmul", [floats("n", 1, 2, 3), floats(4, 3, "n")], {}],
])("the symbolic shape of %s is that of its result at each size", (op, args, attrs) => {
  const result = typeOf(op, args, attrs);
  for (let n = 1; n < 9; n++) {
    const shapeAt = ({ shape }: TensorType) =>
      shape.map((dim) => (dim === "?" ? Number.NaN : evaluateExtent(dim, new Map([["n", n]]))));
    expect(shapeAt(result)).toEqual(
      call(
        op,
        args.map((arg) => wholeNumbers(shapeAt(arg), 0)),
        attrs,
      ).shape,
    );
  }
});

test("an extent that depends on data is a question mark", () => {
  expect(printType(typeOf("flat_nonzero", [floats(3)]))).toBe("Tensor[(?), int32]");
  expect(printType(typeOf("add", [floats("?", 1), floats(3)]))).toBe("Tensor[(?, 3), float32]");
});

test.each<[string, TensorType[], Attributes, string]>([
  ["add", [floats(2), floats(3)], {}, "(2) and (3) do not broadcast"],
  ["add", [floats(2), tensorType("int32")], {}, "float32 and int32"],
  ["add", [floats(2)], {}, "expected 2 operands"],
  ["sum", [floats(2)], { axes: [0] }, "unknown attribute axes"],
  ["sum", [floats(2)], { axis: [1] }, "axis 1 is out of range"],
  ["clip", [floats(2)], { a_min: 0 }, "a_max is missing"],
  ["nn.conv2d", [floats(1, 2, 5, 5), floats(3, 4, 3, 3)], {}, "take 4 input channels, got 2"],
  ["narrow", [floats(3)], { start: 2, length: 2 }, "do not fit an axis of extent 3"],
])("%s refuses a call that is wrong", (op, args, attrs, message) => {
  expect(() => typeOf(op, args, attrs)).toThrow(message);
});

test("the manual lists the operators (vitest --update rewrites it)", async () => {
  const rows = new Map<string, string[]>();
  for (const name of [...OPERATORS.names()].sort()) {
    const { operands, attributes } = OPERATORS.lookup(name)!.describe!();
    const cells = `${operands.join(", ")} | ${attributes.map((each) => `\`${each}\``).join(" ")}`;
    rows.set(cells, [...(rows.get(cells) ?? []), `\`${name}\``]);
  }
  const header = "| Operators | Operands | Attributes |\n| --- | --- | --- |\n";
  const prose = readFileSync(new URL("../../../docs/operators.md", import.meta.url), "utf8").split(header)[0];
  const table = [...rows].map(([cells, names]) => `| ${names.join(" ")} | ${cells} |\n`).join("");
  await expect(prose + header + table).toMatchFileSnapshot("../../../docs/operators.md");
});
