import { expect, test } from "vitest";
import { sandbox } from "./command.js";

test("--help has examples, and --version a version", () => {
  const { residua } = sandbox();
  expect(residua("build --help")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("Examples:\n  residua build"),
  });
  expect(residua("--version").stdout).toMatch(/^\d+\.\d+\.\d+/);
});

test("check prints the file's own signatures, and needs no @main", () => {
  expect(sandbox().residua("check -", "def @second[A](%xs: List[A]) { @nth(%xs, 1) }").stdout).toBe(
    "def @second[A](%xs: List[A]) -> A\n",
  );
});

test("check marks the place of an error", () => {
  expect(sandbox({ "bad.rly": "def @main(%x: float32) {\n  relu(%x)\n}" }).residua("check bad.rly")).toEqual({
    status: 1,
    stdout: "",
    stderr: "bad.rly:2:3: there is no operator relu; did you mean nn.relu?\n 2 |   relu(%x)\n   |   ^^^^\n",
  });
});

test("check gives a model's signature, or what it lacks", () => {
  const { residua } = sandbox();
  expect(JSON.parse(residua("check affine.onnx --shape x=5x3 --json").stdout).outputs).toMatchObject([
    { name: "y", shape: [5, 2] },
  ]);
  expect(residua("check unsupported.onnx")).toMatchObject({ status: 1, stderr: expect.stringContaining("Frobnicate") });
});

test("show gives a residual that runs, explanation and all", () => {
  const { residua } = sandbox();
  const { stdout } = residua("show power.rly --stage residual --const n=3 --explain");
  expect(stdout).toMatch(/^\/\/ +@power at 2:\d+ stamps .* unfolded, because/m);
  expect(stdout).not.toMatch(/^ +if /m);
  expect(residua("run - --arg x=2", stdout).stdout).toBe("8\n");
});

test("show gives the cost of tensor expressions, and the time of each pass", () => {
  const { text, timings } = JSON.parse(
    sandbox().residua("show affine.onnx --shape x=10x3 --stage tensor --timings --json").stdout,
  );
  expect(text).toContain(" 60 multiplications");
  expect(timings).toContainEqual({ pass: "import ONNX", ms: expect.any(Number) });
});

test("bench names the operators in each kernel", () => {
  const { runs, kernels } = JSON.parse(
    sandbox().residua("bench affine.onnx --shape x=64x3 --profile --time 0.02 --json").stdout,
  );
  expect(runs).toBeGreaterThan(0);
  expect(kernels).toContainEqual(expect.objectContaining({ calls: 1, origins: expect.arrayContaining(["matmul"]) }));
});

test("arith answers one question, or a batch in order", () => {
  const { residua } = sandbox();
  expect(JSON.parse(residua("arith -x+3*x --assume 0<=x&&x<4 --json").stdout)).toMatchObject({
    min: 0,
    max: 6,
    modulus: 2,
  });
  const answers = residua("arith --jsonl", '{"op":"prove","expr":"x < x + 1"}\r\nnonsense\n').stdout.trim().split("\n");
  expect(answers.map((line) => JSON.parse(line))).toEqual([{ proved: true }, { error: expect.any(String) }]);
});
