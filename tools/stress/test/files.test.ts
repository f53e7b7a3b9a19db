import { toBinary } from "@bufbuild/protobuf";
import { ModelProtoSchema } from "onnx-buf";
import { inspect } from "residua";
import { expect, test } from "vitest";
import { ONNX_SAMPLES } from "../src/files/onnx-samples.js";
import { READERS, type Reader, tryFile } from "../src/files/readers.js";

test("the ONNX samples are valid before they are damaged", () => {
  for (const sample of ONNX_SAMPLES)
    expect(inspect(toBinary(ModelProtoSchema, sample())).text("typed")).toContain("def @main");
});

test("a Reshape to hundreds of axes is refused before its extents are worked out", () => {
  const model = ONNX_SAMPLES[1]!();
  const joined = model.graph!.node.find(({ opType }) => opType === "Concat")!;
  joined.input = Array(300).fill(joined.input[0]);
  expect(() => inspect(toBinary(ModelProtoSchema, model)).text("typed")).toThrow("at most 64 axes");
});

test.each(Object.keys(READERS))("the %s reader gives a result or a refusal for a damaged file", async (reader) => {
  const verdicts = [];
  for (let seed = 0; seed < 200; seed++) verdicts.push(await tryFile(reader as Reader, seed));
  expect(verdicts.filter((verdict) => typeof verdict !== "string")).toEqual([]);
  expect(verdicts.filter((verdict) => verdict === "passed").length).toBeGreaterThan(3);
});
