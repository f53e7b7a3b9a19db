import {
  add,
  allOf,
  cast,
  div,
  type Expr,
  type ExprLike,
  floorDiv,
  floorMod,
  ge,
  guarded,
  int,
  type LoopFunction,
  lift,
  literal,
  load,
  lt,
  max,
  min,
  mul,
  mulAdd,
  ne,
  offset,
  printLoopFunction,
  select,
  splat,
  sub,
  unary,
} from "@residua/ir-core";
import { expect, test } from "vitest";
import {
  eliminateCommonSubexpressions,
  hoistInvariants,
  optimiseKernel,
  partitionLoops,
  shareAddresses,
  simplifyLoops,
  unrollLoops,
  vectoriseLoops,
} from "../src/index.js";
import { expectSameResults, kernel } from "./run.js";

const f32 = (buffer: Expr, index: ExprLike) => load("float32", buffer, lift(index));
const ZERO = literal("float32", 0);
const within = (index: Expr, extent: ExprLike) => allOf([ge(index, 0), lt(index, extent)]);
const vectorise = (fn: LoopFunction) => vectoriseLoops(fn, 16);
const optimise = (fn: LoopFunction) => optimiseKernel(fn, { target: { vectorBytes: 16 } });

const paddedRow = kernel((b, { x, out }) =>
  b.for("part", 8, (part) => {
    const steps = (lane: Expr) => {
      const at = b.let("at", add(mul(part, 4), lane));
      const tap = (shift: number) => guarded(within(add(at, shift), 32), f32(x, add(at, shift)), ZERO);
      b.store(out, at, add(tap(-1), tap(1)));
    };
    b.for("lane", 4, steps, "vector");
  }),
);

const EXAMPLES: Record<string, readonly [pass: (fn: LoopFunction) => LoopFunction, LoopFunction]> = {
  "simplify-split-loop": [
    simplifyLoops,
    kernel((b, { x, out, n }) =>
      b.for("outer", n, (outer) =>
        b.for("inner", 4, (inner) => {
          const flat = b.let("flat", add(mul(outer, 4), inner));
          b.if(ge(flat, mul(n, 4)), () => b.emit({ kind: "abort" }));
          b.store(out, flat, f32(x, add(mul(floorMod(flat, 4), 16), floorDiv(flat, 4))));
        }),
      ),
    ),
  ],
  "simplify-passed-check": [
    simplifyLoops,
    kernel((b, { x, out, n, m }) => {
      const changing = b.mutable("changing", n);
      b.if(lt(n, 1), () => b.emit({ kind: "abort" }));
      b.if(lt(changing, 1), () => b.emit({ kind: "abort" }));
      b.assign(changing, m);
      b.store(out, max(n, 0), f32(x, max(changing, 0)));
    }),
  ],
  "partition-padding": [partitionLoops, paddedRow],
  "partition-clamp-at-run-time": [
    partitionLoops,
    kernel((b, { x, out, n }) =>
      b.for("i", n, (i) => {
        const total = b.mutable("total", ZERO);
        b.for("tap", 3, (tap) => b.assign(total, add(total, f32(x, max(min(sub(add(i, tap), 1), sub(n, 1)), 0)))));
        b.store(out, i, total);
      }),
    ),
  ],
  "partition-concatenation": [
    partitionLoops,
    kernel((b, { x, y, out }) =>
      b.for("i", 30, (i) =>
        b.store(out, i, guarded(lt(i, 8), f32(x, i), guarded(lt(i, 20), f32(y, sub(i, 8)), f32(x, sub(i, 20))))),
      ),
    ),
  ],
  "vectorise-strides": [
    vectorise,
    kernel((b, { x, y, out, n }) => {
      const steps = (i: Expr) => {
        const terms = [f32(x, i), f32(y, n), f32(x, sub(9, i)), f32(y, mul(i, 2)), f32(x, mul(i, n))];
        b.store(
          out,
          i,
          terms.reduce((total, term) => add(total, term)),
        );
      };
      b.for("i", 4, steps, "vector");
    }),
  ],
  "vectorise-transposition": [
    vectorise,
    kernel((b, { x, out, n }) => {
      const steps = (i: Expr) => {
        const row = [0, 1, 2, 3].map((j) => b.let("v", f32(x, add(mul(i, n), j))));
        for (const [j, value] of row.entries()) b.store(out, add(i, 4 * j), value);
      };
      b.for("i", 4, steps, "vector");
    }),
  ],
  "vectorise-bytes": [
    vectorise,
    kernel((b, { bytes, flags, out }) => {
      const steps = (i: Expr) => {
        const scaled = b.let("scaled", mul(load("uint8", bytes, i), 50));
        b.store(out, i, scaled);
        b.store(flags, i, lt(scaled, 100));
      };
      b.for("i", 4, steps, "vector");
    }),
  ],
  "vectorise-clamp": [
    vectorise,
    kernel((b, { x, out, n }) => b.for("i", 4, (i) => b.store(out, i, f32(x, max(sub(add(i, n), 2), 0))), "vector")),
  ],
  "vectorise-masks": [
    vectorise,
    kernel((b, { x, ints, flags, out, n }) => {
      const steps = (i: Expr) => {
        const chosen = select(load("bool", flags, i), f32(x, i), cast("float32", load("int32", ints, i)));
        b.store(out, i, select(lt(i, n), chosen, ZERO));
      };
      b.for("i", 4, steps, "vector");
    }),
  ],
  "vectorise-reduction": [
    vectorise,
    kernel((b, { x, y, out, n }) => {
      const total = b.mutable("total", ZERO);
      b.for("part", n, (part) => {
        const at = (lane: Expr) => add(mul(part, 4), lane);
        b.for("lane", 4, (lane) => b.assign(total, mulAdd(f32(x, at(lane)), f32(y, at(lane)), total)), "vector");
      });
      b.store(out, 0, total);
    }),
  ],
  "vectorise-guarded-tail": [
    vectorise,
    kernel((b, { x, out, n }) => b.for("i", 4, (i) => b.if(lt(i, n), () => b.store(out, i, f32(x, i))), "vector")),
  ],
  "unroll-triangle": [
    unrollLoops,
    kernel((b, { x, out }) =>
      b.for(
        "i",
        3,
        (i) => b.range("j", 0, i, (j) => b.store(out, add(mul(i, 3), j), f32(x, j)), "unrolled"),
        "unrolled",
      ),
    ),
  ],
  "addresses-window": [
    shareAddresses,
    kernel((b, { x, out, n }) =>
      b.range("row", 1, 4, (row) =>
        b.for("column", n, (column) => {
          const at = add(mul(row, 16), column);
          b.store(
            out,
            at,
            [-16, 0, 1, 16].map((shift) => f32(x, add(at, shift))).reduce((total, e) => add(total, e)),
          );
        }),
      ),
    ),
  ],
  "hoist-guarded-work-stays": [
    hoistInvariants,
    kernel((b, { x, y, out, n, m }) => {
      const total = b.mutable("total", ZERO);
      b.for("surely", 5, (i) => b.assign(total, add(total, mul(f32(x, i), unary("abs", f32(y, mul(n, 2)))))));
      b.for("perhaps", n, (i) => b.assign(total, add(total, mul(f32(x, add(i, div(n, m))), f32(y, mul(m, m))))));
      b.for("writing", 5, (i) => b.store(out, i, add(total, f32(out, 2))));
    }),
  ],
  "cse-cascade": [
    eliminateCommonSubexpressions,
    kernel((b, { x, y, out, n, m }) => {
      const k = b.let("k", cast("index", f32(y, 0)));
      b.store(out, add(add(n, m), k), mul(add(f32(x, n), f32(x, m)), add(f32(x, m), f32(x, n))));
      b.store(out, add(add(n, add(m, k)), 1), f32(x, n));
    }),
  ],
  "cse-guards": [
    eliminateCommonSubexpressions,
    kernel((b, { x, out, n, m }) => {
      const quotient = guarded(ne(m, 0), add(div(n, m), div(n, m)), int(0));
      b.store(
        out,
        quotient,
        add(guarded(lt(0, n), f32(x, sub(n, 1)), ZERO), guarded(lt(1, n), f32(x, sub(n, 1)), ZERO)),
      );
    }),
  ],
  "optimise-padding": [optimise, paddedRow],
  "optimise-register-tile": [
    optimise,
    kernel((b, { x, y, out, n }) => {
      const totals = [0, 1, 2, 3].map(() => b.mutable("total", splat(ZERO, 4)));
      const weights = b.mutable("weights", y);
      b.for("k", n, (k) => {
        for (const [i, total] of totals.entries()) {
          const weight = load("float32", weights, int(4 * (i % 2)), 4);
          b.assign(total, mulAdd(splat(f32(x, add(k, 16 * (i >> 1))), 4), weight, total));
        }
        b.assign(weights, offset(weights, int(32)));
      });
      for (const [i, total] of totals.entries()) b.store(out, 4 * i, total);
    }),
  ],
};

const withoutSignature = (fn: LoopFunction) => printLoopFunction(fn).split("\n").slice(1, -2).join("\n");

test.each(Object.entries(EXAMPLES))("%s", async (name, [pass, before]) => {
  const after = pass(before);
  expectSameResults(before, after, [0, 1, 2, 3, 9]);
  const text = `before\n${withoutSignature(before)}\nafter\n${withoutSignature(after)}\n`;
  await expect(text).toMatchFileSnapshot(`golden/${name}.txt`);
});
