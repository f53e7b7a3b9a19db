import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import * as r from "../../src/tensor/index.js";

/** The text of the line that an error names. */
function lineOf(error: unknown): string {
  const { span } = error as r.ResiduaError;
  return span?.kind === "text" ? readFileSync(span.file!, "utf8").split("\n")[span.line - 1]! : "";
}

function leakedFrom(x: r.Matrix): r.Matrix {
  const seen: r.Matrix[] = [];
  r.repeat(2, x, (y) => seen[seen.push(y) - 1]!);
  return seen[0]!;
}

const MISTAKES: [message: string, call: string, trace: (x: r.Matrix, n: r.Scalar<"int32">) => unknown][] = [
  ["the shapes (2, 3) and (2, 3) do not multiply", "x.matmul(x)", (x) => x.matmul(x)],
  ["expected a whole number that fits in int32, got 0.5", "n.mul(0.5)", (_, n) => n.mul(0.5)],
  ["so it is no JavaScript number", "Math.abs", (x) => Math.abs(x.sum() as never)],
  ["this condition is never used", "n.gt(0)", (x, n) => ((n.gt(0) as unknown) ? x : x.neg())],
  ["this condition is never used", "x.gt(0)", (x) => r.where((x.gt(0) as unknown as object) && x.lt(1), x, 0)],
  ["that has ended", "r.repeat", (x) => r.repeat(1, leakedFrom(x), (y) => y)],
  ["no argument has a dimension named batch", "reshape", (x) => x.reshape(["batch", -1])],
  ["index 2 is out of range", "x.at(2)", (x) => x.at(2)],
  ["expected the shape (2, 3) for the targets, got (1, 3)", "meanSq", (x) => r.meanSquaredError(x, x.slice(0, 1))],
  ["only floats have gradients", "r.grad", (x, n) => r.grad((_: unknown) => x.sum())(n)],
  ["the next state: expected Tensor[(2, 3), float32]", "r.repeat", (x) => r.repeat(3, x, (y) => y.transpose())],
  ["sum has no option keepdims", "x.sum", (x) => x.sum(0, { keepdims: true } as never)],
  ["cond: expected a function", "r.cond", (x, n) => r.cond(n.gt(0), x as never, x as never)],
  ["cannot be async", "r.trace", async (x) => x],
];

test.each(MISTAKES)("%s, at the user's own line", (message, call, mistake) => {
  expect.assertions(2);
  try {
    r.trace([r.f32(2, 3), r.i32()], mistake);
  } catch (error) {
    expect((error as Error).message).toContain(message);
    expect(lineOf(error)).toContain(call);
  }
});

test("a value cannot leave its branch, or its trace, by a side door", () => {
  let leaked!: r.Scalar;
  const leak = (x: r.Scalar) => {
    leaked = x.neg();
    return x;
  };
  expect(() =>
    r.trace([r.f32()], (x) =>
      r.cond(
        x.gt(0),
        () => leak(x),
        () => leaked,
      ),
    ),
  ).toThrow("that has ended");
  expect(() => r.trace([r.f32()], (x) => x.add(leaked))).toThrow("that has ended");
  expect(() => r.zeros([2])).toThrow("only inside a function that is given to compile");
});

test("a shape that is wrong only at run time names its line too, and the program goes on", async () => {
  const product = (a: r.Vector, b: r.Vector) => a.matmul(b);
  const program = await r.compile([r.f32("m"), r.f32("n")], product);
  expect.assertions(2);
  try {
    program.run(r.array([1, 2]), r.array([1]));
  } catch (error) {
    expect(lineOf(error)).toContain("a.matmul(b)");
  }
  expect(program.run(r.array([2]), r.array([3]))).toBe(6);
});

test("a wrong argument names the line of the call", async () => {
  const program = await r.compile([r.f32(2)], (x) => x.sum());
  expect.assertions(1);
  try {
    program.run(r.array([1, 2, 3]));
  } catch (error) {
    expect(lineOf(error)).toContain("program.run(r.array([1, 2, 3]))");
  }
});

test("weights that hold themselves are refused", () => {
  const weights: unknown[] = [r.array([1])];
  weights.push({ again: weights });
  expect(() => r.encodeWeights(weights)).toThrow("one that holds itself");
});

test("a wrong argument is named by its keys", async () => {
  const Chain = r.data("Chain", { End: {}, Link: { next: r.self } });
  const program = await r.compile([{ layer: { bias: r.f32(2) } }, Chain], () => 1);
  const layer = { bias: r.array([1, 2]) };
  const loop = { kind: "Link", next: undefined as unknown };
  loop.next = loop;
  expect(() => program.run({ layer: { bias: r.array([1]) } }, { kind: "End" })).toThrow(
    "arg0.layer.bias: expected shape [2]",
  );
  expect(() => program.run({ layer: {} as never }, { kind: "End" })).toThrow(
    "[0].layer: expected an object with the key bias",
  );
  expect(() => program.run({ layer }, loop as never)).toThrow("one that holds itself");
});

test("arrays refuse what they cannot hold", () => {
  expect(() => r.array([[1, 2], [3]])).toThrow("expected 2 items in every row along axis 1");
  const endless: number[][] = [];
  endless.push(endless as never);
  expect(() => r.array(endless)).toThrow("expected at most 64 axes");
  expect(() => r.array([300], "uint8")).toThrow("fits in uint8");
  expect(() => r.array(new Float32Array(5), [2, 3])).toThrow("expected 6 elements");
});
