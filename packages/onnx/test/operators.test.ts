import { readFileSync } from "node:fs";
import { inferTypes, orRefuse, parseModule, printModule } from "@residua/ir-core";
import { OPERATORS, typeRules } from "@residua/ops";
import { describe, expect, test } from "vitest";
import { supportedOperators } from "../src/index.js";
import { CASES, SIZES } from "./cases.js";
import { built, floats, ints, scalar, scattered, TYPES, tensor } from "./models.js";
import { expectRecorded } from "./recorded.js";
import { elementsFrom, imported, runImported } from "./run.js";

test.each(CASES)("$name agrees with ONNX Runtime, before and after printing", ({ name, opset, build }) => {
  const { bytes, builder } = built(build, opset);
  const model = imported(bytes);
  const reread = orRefuse(inferTypes(orRefuse(parseModule(printModule(model.module))), typeRules(OPERATORS)));
  for (const [i, module] of [model.module, reread].entries())
    expectRecorded(name, i, runImported({ ...model, module }, Object.values(builder.argumentsAt(SIZES[i]!))));
});

describe("by the specification", () => {
  test.each([1031, 600])("a DFT of length %i is the sum that defines it", (length) => {
    const signal = scattered([1, length, 1]);
    const [spectrum] = elementsFrom(built((g) => g.op("DFT", [g.input([1, length, 1])])).bytes, [signal]);
    for (const k of [0, 1, 77, length - 1]) {
      const sum = (wave: (angle: number) => number) =>
        (signal.data as Float32Array).reduce((total, x, n) => total + x * wave((-2 * Math.PI * k * n) / length), 0);
      expect(spectrum!.slice(2 * k, 2 * k + 2)).toEqual([
        expect.closeTo(sum(Math.cos), 3),
        expect.closeTo(sum(Math.sin), 3),
      ]);
    }
  });

  test("a one-sided DFT has an inverse", () => {
    const { bytes } = built((g) =>
      g.op("DFT", [g.op("DFT", [g.input([1, 4, 1])], { onesided: 1 })], { onesided: 1, inverse: 1 }),
    );
    expect(elementsFrom(bytes, [tensor("float32", [1, 4, 1], 3, -1, 4, 2)])).toEqual([
      [3, -1, 4, 2].map((x) => expect.closeTo(x, 5)),
    ]);
  });

  test("a layer norm keeps its precision beside a large mean", () => {
    const { bytes } = built((g) => g.op("LayerNormalization", [g.input([2]), floats(1, 1)]));
    expect(elementsFrom(bytes, [floats(1e6 - 1, 1e6 + 1)])).toEqual([[expect.closeTo(-1, 4), expect.closeTo(1, 4)]]);
  });

  test("activations do not overflow", () => {
    const { bytes } = built((g) => ((x) => ["Softplus", "Mish", "Elu"].map((name) => g.op(name, [x])))(g.input([2])));
    expect(elementsFrom(bytes, [floats(-500, 500)])).toEqual([
      [0, 500],
      [-0, 500],
      [-1, 500],
    ]);
  });

  test("int64 stays exact past 2^53", () => {
    const { bytes } = built((g) => g.op("Add", [g.input([1], "int64"), g.op("Add", [ints(2n ** 53n), ints(1)])]));
    expect(elementsFrom(bytes, [ints(2)])).toEqual([[2n ** 53n + 3n]]);
  });

  test("a cast to float16 rounds", () => {
    const { bytes } = built((g) =>
      g.op("Cast", [g.op("Cast", [g.input([2])], { to: TYPES.float16 })], { to: TYPES.float32 }),
    );
    expect(elementsFrom(bytes, [floats(2049, 70000)])).toEqual([[2048, Number.POSITIVE_INFINITY]]);
  });

  test("BitCast and CumProd, of opset 26", () => {
    const { bytes } = built(
      (g) => g.op("BitCast", [g.op("CumProd", [g.input([2]), scalar(0, "int64")])], { to: TYPES.int32 }),
      26,
    );
    expect(elementsFrom(bytes, [floats(0.5, 4)])).toEqual([[0x3f000000, 0x40000000]]);
  });

  test("opset 6 broadcasts from an axis", () => {
    const { bytes } = built((g) => g.op("Add", [g.input([2, 2]), floats(10, 20)], { broadcast: 1, axis: 0 }), 6);
    expect(elementsFrom(bytes, [tensor("float32", [2, 2], 1, 2, 3, 4)])).toEqual([[11, 12, 23, 24]]);
  });

  test.each(["Gather", "GatherElements"])("%s fails on an index out of range", (name) => {
    const { bytes } = built((g) => g.op(name, [floats(1, 2, 3), g.input(["n"], "int64")]));
    for (const index of [3n, -4n, 2n ** 32n])
      expect(() => elementsFrom(bytes, [ints(index)])).toThrow("out of range for an axis of extent 3");
  });
});

test("the manual lists the operators (vitest --update rewrites it)", async () => {
  const [page, all] = [new URL("../../../docs/onnx.md", import.meta.url), supportedOperators()];
  const prefix = "com.microsoft.";
  const names = (isContributed: boolean) =>
    all
      .filter(({ name }) => name.startsWith(prefix) === isContributed)
      .map(({ name }) => name.replace(prefix, ""))
      .join(", ");
  const table = [
    "| Domain | Operators |\n| --- | --- |",
    `| Default | ${names(false)} |\n| \`com.microsoft\` | ${names(true)} |\n`,
    "| Operator | Refused |\n| --- | --- |",
    ...all.flatMap(({ name, limits }) => (limits ? `| ${name} | ${limits} |` : [])),
  ];
  const prose = readFileSync(page, "utf8").split("| Domain |")[0];
  await expect(`${prose}${table.join("\n")}\n`).toMatchFileSnapshot("../../../docs/onnx.md");
});
