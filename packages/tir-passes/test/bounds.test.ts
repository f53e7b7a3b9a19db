import {
  add,
  at,
  cast,
  compute,
  type Expr,
  elementCount,
  floorDiv,
  guarded,
  int,
  LoopInterpreter,
  literal,
  load,
  lt,
  max,
  min,
  mul,
  offset,
  type Placeholder,
  placeholder,
  printExpr,
  printTensors,
  reduceOver,
  select,
  size,
  sub,
  type Tensor,
  tensorOfElements,
  tensorsInOrder,
  unary,
} from "@residua/ir-core";
import { evaluateTensors } from "@residua/ops";
import fc from "fast-check";
import { expect, test } from "vitest";
import { computeOnDemand, footprintOf } from "../src/index.js";
import { kernel } from "./run.js";

const image = placeholder("image", "float32", [20, 20]);
const [c, d] = [placeholder("c", "bool", []), placeholder("d", "bool", [])];
const stage = (name: string, source: Tensor) => compute(source.shape, (y, x) => unary("abs", at(source, y, x)), name);
const choose = (condition: Expr, a: Tensor, b: Tensor) =>
  compute(a.shape, (y, x) => select(condition, at(a, y, x), at(b, y, x)), "chosen");

function valuesOf(outputs: readonly Tensor[], sizes: Record<string, number> = {}) {
  const inputs = tensorsInOrder(outputs).filter((tensor): tensor is Placeholder => tensor.kind === "placeholder");
  const filled = ({ dtype, shape }: Placeholder) => {
    const extents = shape.map((extent) => sizes[printExpr(extent)] ?? Number(printExpr(extent)));
    const element = (_: unknown, i: number) => (dtype === "bool" ? 1 : ((i * 7 + 3) % 23) - 2);
    return tensorOfElements(dtype, extents, Array.from({ length: elementCount(extents) }, element));
  };
  return evaluateTensors(
    outputs,
    new Map(inputs.map((input) => [input, filled(input)])),
    new Map(Object.entries(sizes)),
  );
}

/** The shape of each computed tensor, and its guard. */
function demandOf(outputs: readonly Tensor[], sizes: readonly Record<string, number>[] = [{}]): string[] {
  const demanded = computeOnDemand(outputs);
  for (const known of sizes) expect(valuesOf(demanded?.outputs ?? outputs, known)).toEqual(valuesOf(outputs, known));
  const computed = tensorsInOrder(demanded?.outputs ?? outputs).filter((tensor) => tensor.kind === "compute");
  return computed.map((tensor) => {
    const guard = demanded?.guards.get(tensor);
    const when = guard?.kind === "compute" ? ` if ${printExpr(guard.body)}` : "";
    return `${tensor.name}[${tensor.shape.map((extent) => printExpr(extent)).join(", ")}]${when}`;
  });
}

test("a crop shrinks each stage before it, by the reach of the windows in between", async () => {
  const first = stage("first", image);
  const blurred = compute([18, 20], (y, x) => reduceOver("sum", [3], (r) => at(first, add(y, r), x)), "blurred");
  const crop = compute([2, 3], (y, x) => at(blurred, add(y, 5), add(mul(x, 2), 4)), "crop");
  expect(demandOf([crop])).toEqual(["first[4, 5]", "blurred[2, 5]", "crop[2, 3]"]);
  await expect(printTensors(computeOnDemand([crop])!.outputs)).toMatchFileSnapshot("golden/demand-crop.txt");
});

test("a tensor that is an output, or that loses little, stays whole", () => {
  const first = stage("first", image);
  expect(computeOnDemand([compute([2], (x) => at(first, 0, x)), first])).toBeUndefined();
  expect(computeOnDemand([compute([19, 20], (y, x) => at(first, y, x))])).toBeUndefined();
});

test("the last row of a tensor of any height is all that is computed", () => {
  const first = stage("first", placeholder("rows", "float32", [size("n"), 4]));
  const last = compute([min(size("n"), 1), 4], (_, x) => at(first, sub(size("n"), 1), x), "last");
  expect(demandOf([last], [{ n: 0 }, { n: 1 }, { n: 5 }])[0]).toMatch(/^first\[.*n.*1.*, 4\]$/);
});

test("a row that is chosen at run time is all that is computed, unless the choice reads the rest", () => {
  const first = stage("first", image);
  const rowAt = (position: Tensor) =>
    compute([20], (x) => at(first, max(min(cast("index", at(position)), 19), 0), x), "row");
  expect(demandOf([rowAt(placeholder("position", "int32", []))])[0]).toBe("first[1, 20]");
  const fromRow = compute([], () => cast("int32", at(first, 3, 3)), "position");
  expect(demandOf([rowAt(fromRow)])[0]).toBe("first[20, 20]");
});

test("a stage that only one side of a choice reads is guarded, and one that both read is not", () => {
  const shared = stage("shared", image);
  const inner = choose(at(d), stage("a", shared), shared);
  expect(demandOf([choose(at(c), inner, stage("b", shared))])).toEqual([
    "shared[20, 20]",
    "a[20, 20] if c[] && d[]",
    "chosen[20, 20] if c[]",
    "b[20, 20] if !c[]",
    "chosen[20, 20]",
  ]);
});

test("a stage is not guarded by a condition that depends on it", () => {
  const first = stage("first", image);
  const corner = compute([], () => lt(at(first, 0, 0), literal("float32", 3)), "corner");
  expect(demandOf([choose(at(corner), first, image)])).toContain("first[20, 20]");
});

test("random pipelines keep their values", () => {
  const step = fc.record({ kind: fc.nat(5), by: fc.nat(6), other: fc.nat(9), extent: fc.nat(12) });
  const property = fc.property(fc.array(step, { minLength: 2, maxLength: 6 }), (steps) => {
    const tensors: Tensor[] = [compute([24], (i) => at(image, floorDiv(i, 20), min(i, 19)))];
    for (const { kind, by, other, extent } of steps) {
      const padded = (tensor: Tensor, i: Expr) =>
        guarded(
          lt(i, 0),
          literal("float32", 1),
          guarded(lt(i, tensor.shape[0]!), at(tensor, i), literal("float32", 2)),
        );
      const [a, b] = [tensors.at(-1)!, tensors[other % tensors.length]!];
      const elements = [
        (i: Expr) => padded(a, add(i, by)),
        (i: Expr) => padded(a, sub(by * 2, i)),
        (i: Expr) => add(padded(a, sub(mul(i, 2), by)), padded(b, int(by))),
        (i: Expr) => padded(a, add(floorDiv(i, 3), by)),
        (i: Expr) => reduceOver("sum", [min(i, by)], (r) => padded(a, add(i, r))),
        (i: Expr) => select(at(c), padded(a, i), padded(b, add(i, by))),
      ];
      tensors.push(compute([extent], elements[kind]!));
    }
    demandOf([tensors.at(-1)!]);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("the footprint of a loop nest holds each byte that it touches", () => {
  const fn = kernel((b, { x, y, out, n }) =>
    b.for("i", n, (i) => {
      const row = b.let("row", offset(x, mul(i, 32)));
      const moving = b.mutable("moving", y);
      b.for("j", 3, (j) => {
        const clamped = b.let("clamped", max(sub(j, 1), 0));
        b.store(out, add(i, 2), add(load("float32", row, clamped), load("float32", moving, j)));
      });
    }),
  );
  const describe = (touched: ReturnType<typeof footprintOf>["reads"]) =>
    [...touched].map(([buffer, ends]) => [buffer, ends.min, ends.max].map((e) => (e ? printExpr(e) : "?")).join(" : "));
  const { reads, writes } = footprintOf(fn.body);
  expect(describe(reads)).toEqual(["x : 0 : n * 32 - 25", "moving : ? : ?"]);
  expect(describe(writes)).toEqual(["out : 8 : n * 4 + 7"]);

  const seen: number[] = [];
  const program = { functions: [fn], exports: [], threads: 1, constantBytes: 0, workspaceBytes: 4096 };
  const machine = new LoopInterpreter(program, { watch: (_, at, bytes) => at < 1024 && seen.push(at, at + bytes - 1) });
  machine.call(
    "kernel",
    fn.params.map(({ name }) => [{ x: 64, n: 5 }[name] ?? 2048]),
  );
  expect([Math.min(...seen) - 64, Math.max(...seen) - 64]).toEqual([0, 5 * 32 - 25]);
});
