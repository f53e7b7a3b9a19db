import * as ir from "@residua/ir-core";
import { add, at, compute, type Expr, eq, mul, reduceOver, select, sourcesOf, unary } from "@residua/ir-core";
import { describe, expect, test } from "vitest";
import {
  eliminateZeros,
  estimateCost,
  extractIfCheaper,
  extractReductions,
  inlineTailCall,
  inlineTensors,
  printCost,
} from "../src/index.js";
import { expectSameElements } from "./tensors.js";

const a = ir.placeholder("a", "float64", [8, 8]);
const doubled = compute([8, 8], (i, j) => mul(at(a, i, j), 2));
const rowSums = compute([8], (i) => reduceOver("sum", [8], (r) => at(doubled, i, r)));
const withBody = (tensor: ir.Compute, body: Expr) => ir.computeOver("t", tensor.axes, tensor.shape, body);

describe("inlining", () => {
  const reader = compute([8], (i) => add(at(doubled, i, i), at(rowSums, i)));

  test("leaves reductions as tensors, unless they are chosen", () => {
    const plain = withBody(reader, inlineTensors(reader.body));
    const all = withBody(
      reader,
      inlineTensors(reader.body, () => true),
    );
    expect(sourcesOf(plain)).toEqual([a, rowSums]);
    expect(sourcesOf(all)).toEqual([a]);
    for (const result of [plain, all]) expectSameElements(result, reader);
  });

  test("gives a tail call the reduction that it reads, and leaves any other tensor alone", () => {
    const call = compute([4], (i) => at(rowSums, mul(i, 2)));
    expect(inlineTailCall(call).body.kind).toBe("reduce");
    expectSameElements(inlineTailCall(call), call);
    expect(inlineTailCall(reader)).toBe(reader);
  });
});

describe("extraction", () => {
  test("gives each nested reduction a tensor over only the axes that it uses", () => {
    const tensor = compute([8, 5], (i) =>
      unary(
        "exp",
        reduceOver("max", [8], (r) =>
          mul(
            at(a, i, r),
            reduceOver("sum", [8], (s) => at(a, r, s)),
          ),
        ),
      ),
    );
    const result = extractReductions(tensor);
    expectSameElements(result, tensor);
    expect(estimateCost([tensor]).iterations).toBe(8 * 5 * 8 * 8);
    expect(estimateCost([result]).iterations).toBe(8 * 5 + 8 * 8 + 8 * 8);
  });

  test("keeps the guard of a reduction that would read out of bounds", () => {
    const tensor = compute([10], (i) =>
      ir.guarded(
        ir.lt(i, 8),
        reduceOver("sum", [8], (r) => at(a, i, r)),
        1,
      ),
    );
    const [extracted] = sourcesOf(extractReductions(tensor));
    expect(extracted).toMatchObject({ body: { kind: "select", lazy: true } });
    expectSameElements(extractReductions(tensor), tensor);
  });

  test("makes a tensor of a subexpression only where that has fewer points", () => {
    const axes = ir.freshAxes([8, 8]);
    const [i, j] = axes.map(({ variable }) => variable) as [ir.Variable, ir.Variable];
    const extracted = (e: Expr, ...guards: Expr[]) => extractIfCheaper("part", e, { axes, guards });
    const [ofRow, ofBoth] = [unary("exp", at(a, i, 0)), unary("exp", at(a, i, j))];
    expect(extracted(ofBoth)).toBe(ofBoth);
    expect(extracted(ofRow)).toMatchObject({ kind: "read", tensor: { shape: [ir.int(8)] } });
    const onDiagonal = extracted(ofBoth, eq(i, j));
    expect(onDiagonal).toMatchObject({ kind: "read", tensor: { shape: [ir.int(8)] } });
    const table = (e: Expr) => ir.computeOver("t", [i, j], a.shape, ir.guarded(eq(i, j), e, 0));
    expectSameElements(table(onDiagonal), table(ofBoth));
  });
});

describe("zero elimination as a whole", () => {
  test("turns the product with a Jacobian into a sum over the taps of a window", () => {
    const n = ir.size("n");
    const [dy, w] = [ir.placeholder("dy", "float64", [n]), ir.placeholder("w", "float64", [3])];
    const length = add(mul(n, 2), 1);
    const jacobian = compute([n, 3, length], (o, r, i) => select(eq(add(mul(o, 2), r), i), at(w, r), 0));
    const dx = compute([length], (i) => reduceOver("sum", [n, 3], (o, r) => mul(at(dy, o), at(jacobian, o, r, i))));
    const result = eliminateZeros(dx);
    for (const size of [0, 1, 6]) expectSameElements(result, dx, new Map([["n", size]]));
    const sizes = new Map([["n", 1000]]);
    expect(estimateCost([dx], sizes).multiplications).toBeGreaterThan(6e6);
    expect(estimateCost([result], sizes).multiplications).toBeLessThan(4100);
  });

  test("leaves a tensor with no zeros as dear as it was", () => {
    expectSameElements(eliminateZeros(rowSums), rowSums);
    expect(estimateCost([eliminateZeros(rowSums)])).toEqual(estimateCost([rowSums]));
  });
});

describe("the estimate", () => {
  test("counts the iterations, multiplications and bytes of all that is not given", () => {
    expect(printCost(estimateCost([rowSums]))).toBe("128 iterations, 64 multiplications, 576 bytes");
    expect(estimateCost([rowSums], undefined, [doubled])).toEqual({ iterations: 64, multiplications: 0, bytes: 64 });
  });

  test("counts a multiplication only where its guard holds", () => {
    const triangle = compute([8, 8], (i, j) => ir.guarded(ir.lt(i, j), mul(at(a, i, j), at(a, j, i)), 0));
    expect(estimateCost([triangle]).multiplications).toBe(28);
  });
});
