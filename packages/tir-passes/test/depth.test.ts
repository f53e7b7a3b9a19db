import { add, checkLoopFunction, type Expr, int, load, lt, orRefuse, type Statement } from "@residua/ir-core";
import { expect, test } from "vitest";
import { optimiseKernel } from "../src/index.js";
import { kernel, run } from "./run.js";

test("branches nested 4,000 deep in a vector loop need no more call stack than one", () => {
  const before = kernel((b, { x, out, flags }) => {
    const step = (lane: Expr) => {
      let body: Statement[] = [{ kind: "store", buffer: out, index: lane, value: add(load("float32", x, lane), 1) }];
      for (let depth = 0; depth < 4000; depth++) {
        const condition = lt(load("uint8", flags, int(depth % 200)), 2);
        body = [{ kind: "if", condition, ifTrue: body, ifFalse: [] }];
      }
      b.emit(body[0]!);
    };
    b.for("lane", 4, step, "vector");
  });
  const after = orRefuse(checkLoopFunction(optimiseKernel(before, { target: { vectorBytes: 16 } })));
  expect(run(after, 0, 0).memory === run(before, 0, 0).memory).toBe(true);
});
