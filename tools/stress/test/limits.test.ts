// Each limit of docs/limits.md: input past it is refused by name. The C compiler and its cache are tested in
// tools/platforms.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { create, toBinary } from "@bufbuild/protobuf";
import { examine } from "@residua/arith";
import { type GraphProto, GraphProtoSchema, ModelProtoSchema } from "onnx-buf";
import { type CompileOptions, compile, ResiduaError, type Source } from "residua";
import { describe, expect, test } from "vitest";

const PAGE = readFileSync(new URL("../../../docs/limits.md", import.meta.url), "utf8").replaceAll(",", "");
const lines = (count: number, line: (i: number) => string) =>
  Array.from({ length: count }, (_, i) => line(i)).join("\n");
const main = (body: string, params = "%x: int32") => `def @main(${params}) { ${body} }`;
const HUGE = main('full(%x, shape=[30000, 30000], dtype="int32")');

function nestedGraphs(depth: number): Uint8Array {
  let graph: GraphProto = create(GraphProtoSchema);
  for (let level = 0; level < depth; level++)
    graph = create(GraphProtoSchema, {
      node: [{ opType: "If", attribute: [{ name: "then_branch", type: 5, g: graph }] }],
    });
  return toBinary(
    ModelProtoSchema,
    create(ModelProtoSchema, { irVersion: 9n, opsetImport: [{ version: 20n }], graph }),
  );
}

/** Each function calls the one before it twice. */
function doublingFunctions(count: number): Uint8Array {
  const call = (level: number, input: string, output: string) =>
    level < 0
      ? { opType: "Neg", input: [input], output: [output] }
      : { opType: `F${level}`, domain: "own", input: [input], output: [output] };
  const opsetImport = [{ version: 20n }, { domain: "own", version: 1n }];
  const functions = Array.from({ length: count }, (_, level) => {
    const node = [call(level - 1, "x", "t"), call(level - 1, "t", "y")];
    return { name: `F${level}`, domain: "own", input: ["x"], output: ["y"], node, opsetImport };
  });
  const type = { value: { case: "tensorType" as const, value: { elemType: 1, shape: {} } } };
  const graph = { node: [call(count - 1, "x", "y")], input: [{ name: "x", type }], output: [{ name: "y" }] };
  return toBinary(ModelProtoSchema, create(ModelProtoSchema, { irVersion: 9n, opsetImport, graph, functions }));
}

/** Every pair of neighbouring fields has its four clauses, so no one field settles the match. */
function tangledMatch(fields: number): string {
  const clause = (i: number, j: number, first: string, second: string) =>
    `(${Array.from({ length: fields }, (_, k) => (k === i ? first : k === j ? second : "_")).join(", ")}) => 0,`;
  const half = fields / 2;
  const clauses = lines(half, (i) => clause(i, i + half, "On", "On") + clause(i, i + half, "Off", "Off"));
  const last = clause(fields - 1, half - 1, "On", "Off") + clause(fields - 1, half - 1, "Off", "On");
  return `type Switch { On, Off } ${main(`match (${Array(fields).fill("%s").join(", ")}) { ${clauses} ${last} }`, "%s: Switch")}`;
}

const PAST_A_LIMIT: readonly (readonly [what: string, limit: string, source: () => Source])[] = [
  ["operands", "1000000", () => main(`(${"%x, ".repeat(1_000_001)})`)],
  ["nested branches", "4096", () => main(`${"if (True) { ".repeat(4100)}%x${" } else { %x }".repeat(4100)}`)],
  ["nested types", "256", () => main(`${"(".repeat(300)}%x${",)".repeat(300)}`)],
  [
    "parts of a type",
    "250000",
    () => main(`${lines(40, (i) => `let %x${i + 1} = (%x${i}, %x${i});`)} %x40`, "%x0: int32"),
  ],
  [
    "copies of a generic function",
    "10000",
    () => `def @f0[A](%a: A) -> int32 { 1 } ${main("@f30(%x)")}
      ${lines(30, (i) => `def @f${i + 1}[A](%a: A) -> int32 { @f${i}(Some(%a)) + @f${i}(Cons(%a, Nil)) }`)}`,
  ],
  ["ONNX nodes", "2000000", () => doublingFunctions(40)],
  ["nested ONNX graphs", "100", () => nestedGraphs(110)],
  ["bytes of a tensor", "1879044096", () => HUGE],
  ["axes", "64", () => main("%x + %x", `%x: Tensor[(${"n, ".repeat(65)}), float32]`)],
  ["sections", "65536", () => main("split(%x, indices_or_sections=70000).0", "%x: Tensor[(70000), float32]")],
];

const refusal = (text: string) =>
  expect.objectContaining({ name: ResiduaError.name, message: expect.stringContaining(text) });

test.each(PAST_A_LIMIT)("too many %s are refused, naming the limit of %s", async (_, limit, source) => {
  await expect(compile(source())).rejects.toThrow(refusal(limit));
  expect(PAGE).toContain(`| ${limit} `);
});

test("a match with too many cases to check is refused", async () => {
  await expect(compile(tangledMatch(60))).rejects.toThrow(refusal("too many cases"));
});

test("an arith expression of too many tokens is refused", () => {
  expect(examine({ expr: `${"x + ".repeat(2000)}x` })).toMatchObject({
    left: { message: expect.stringContaining("4000") },
  });
});

test("the interpreter refuses a tensor past its own limit", async () => {
  const program = await compile(HUGE, { target: "interp" });
  expect(() => program.run([1])).toThrow(refusal("2 GiB"));
});

test("the interpreter refuses an endless list before it fills the heap, and runs again", () => {
  const script = `
    import { compile } from "residua";
    const source = "def @main(%n: int32, %l: List[int32]) -> int32 { if (%n == 0) { @length(%l) } else { @main(%n - 1, Cons(%n, %l)) } }";
    const program = await compile(source, { target: "interp" });
    try { program.run([-1, []]); } catch (error) { console.log(error.message); }
    console.log(program.run([2000, []]));`;
  const flags = ["--max-old-space-size=48", "--max-semi-space-size=1", "--input-type=module"];
  const printed = execFileSync(process.execPath, [...flags, "-e", script], {
    cwd: import.meta.dirname,
    encoding: "utf8",
  });
  expect(printed).toMatch(/^out of memory.*\n2000\n$/);
});

describe.each(["wasm", "c"] as const)("on %s, the next run is right after", (target) => {
  const options: CompileOptions = { target, threads: 2, memoryLimit: 2 ** 24 };
  const source = `
    def @deep(%n: int32) -> int32 { if (%n == 0) { 0 } else { @deep(%n - 1) * %n + 1 } }
    def @long(%n: int32, %items: List[int32]) -> List[int32] { if (%n == 0) { %items } else { @long(%n - 1, Cons(%n, %items)) } }
    def @main(%depth: int32, %length: int32, %x: Tensor[(n), float32], %y: Tensor[(?), float32]) {
      (@deep(%depth), @hd(@long(%length, Nil)), sum(cumsum(expand_dims(%x, axis=1) * (%x + %y), axis=0)))
    }`;
  const ones = (length: number) => ({
    dtype: "float32" as const,
    shape: [length],
    data: new Float32Array(length).fill(1),
  });
  const usual = { depth: 3, length: 2, x: ones(2), y: ones(2) };

  test.each([
    ["endless recursion", { depth: -1 }, "out of memory"],
    ["an endless list", { length: -1 }, "out of memory"],
    ["a tensor past the memory limit", { x: ones(4000), y: ones(4000) }, "16777216"],
    ["a tensor whose size overflows 32 bits", { x: ones(65_536), y: ones(65_536) }, "1879044096"],
    ["a failed match?", { length: 0 }, "no clause"],
    ["sizes that disagree", { y: ones(3) }, "add"],
  ])("%s", async (_, change, message) => {
    const program = await compile(source, options);
    expect(() => program.run({ ...usual, ...change })).toThrow(refusal(message));
    expect(program.run(usual)).toEqual([10, 1, 12]);
  });
});
