// Loop programs for the statements, and for the shapes of code that engines and compilers put limits on.
import {
  add,
  apply,
  cast,
  type Expr,
  eq,
  floorMod,
  gt,
  int,
  type LoopFunction,
  literal,
  load,
  lt,
  mul,
  offset,
  StatementBuilder,
  splat,
  sub,
  variable,
  WORKSPACE,
} from "@residua/ir-core";
import type { Trial } from "./operations.js";

const WORDS = 128;
const word = (i: Expr | number) => load("int32", WORKSPACE, typeof i === "number" ? int(i) : i);
const int32 = (e: Expr) => cast("int32", e);
const INT32 = { type: "int32", lanes: 1 } as const;

function bodyOf(write: (b: StatementBuilder) => void): LoopFunction["body"] {
  const b = new StatementBuilder();
  write(b);
  return b.statements;
}

function trial(write: (b: StatementBuilder) => void, ...others: LoopFunction[]): Trial {
  const body = bodyOf((b) => {
    b.for("i", WORDS, (i) => b.store(WORKSPACE, i, int32(i)));
    write(b);
  });
  const functions = [...others, { name: "main", params: [], results: [], body }];
  return {
    program: { functions, exports: ["main"], threads: 1, constantBytes: 0, workspaceBytes: 4 * WORDS },
    constants: new Uint8Array(0),
    results: [{ name: "words", type: "int32", at: 0, bytes: 4 * WORDS }],
  };
}

const jumps = () =>
  trial((b) =>
    b.for("i", 12, (i) => {
      const [label, steps] = [{ name: "a */ label" }, b.mutable("int", 0)];
      const cases = [
        b.collect(() => b.emit({ kind: "continue", label })),
        b.collect(() => b.store(WORKSPACE, i, mul(word(i), 3))),
        b.collect(() => b.for("j", 5, (j) => b.if(eq(j, 2), () => b.emit({ kind: "break", label })))),
      ];
      const body = b.collect(() => {
        b.assign(steps, add(steps, 1));
        b.emit({ kind: "switch", selector: int32(floorMod(add(i, steps), 3)), cases });
        b.store(WORKSPACE, add(i, 20), int32(steps));
      });
      b.emit({ kind: "block", label, body });
      b.range("never", i, cast("index", word(0)), () => b.store(WORKSPACE, 50, word(1)));
    }),
  );

const moves = () =>
  trial((b) => {
    const at = (i: number) => offset(WORKSPACE, int(4 * i));
    b.emit({ kind: "copy", to: at(1), from: at(0), bytes: int(44) });
    b.emit({ kind: "copy", to: at(20), from: at(22), bytes: cast("index", word(101)) });
    b.emit({ kind: "clear", to: at(60), bytes: int(20) });
    b.emit({ kind: "clear", to: at(70), bytes: cast("index", word(101)) });
    b.emit({ kind: "prefetch", address: at(100) });
    const scalar = b.let("splatted", load("float32", WORKSPACE, int(110)));
    b.store(WORKSPACE, 112, splat(scalar, 4));
    b.store(WORKSPACE, 120, scalar);
  });

function calls(): Trial {
  const [n, x] = [variable("n", "int32"), variable("x", "int32")];
  const returning = (b: StatementBuilder, ...values: Expr[]) => b.emit({ kind: "return", values });
  const factorial = bodyOf((b) => {
    b.if(lt(n, 2), () => returning(b, literal("int32", 1)));
    returning(b, mul(n, apply("factorial", [sub(n, 1)], "int32")));
  });
  const guard = bodyOf((b) => {
    b.if(gt(x, 5), () => b.emit({ kind: "abort" }));
    returning(b, add(x, 100), mul(x, x));
  });
  return trial(
    (b) => {
      b.store(WORKSPACE, 100, apply("factorial", [word(20)], "int32"));
      b.for("i", 10, (i) => {
        const results = [variable("first", "int32"), variable("second", "int32")] as const;
        b.call("guard", [word(i)], results);
        b.store(WORKSPACE, add(i, 30), sub(...results));
      });
    },
    { name: "factorial", params: [n], results: [INT32], body: factorial, inline: "always" },
    { name: "guard", params: [x], results: [INT32, INT32], body: guard },
  );
}

function manyParameters(): Trial {
  const params = Array.from({ length: 1010 }, () => variable("p", "int32"));
  const body = bodyOf((b) => {
    for (const [i, param] of params.slice(-WORDS).entries()) b.store(WORKSPACE, i, param);
  });
  const args = params.map((_, i) => literal("int32", 3 * i));
  return trial((b) => b.call("wide", args), { name: "wide", params, results: [], body });
}

function deepNesting(): Trial {
  const nest = (b: StatementBuilder, depth: number): void => {
    b.store(WORKSPACE, 2, add(word(2), depth));
    if (depth === 0)
      b.store(
        WORKSPACE,
        3,
        Array.from({ length: 300 }).reduce<Expr>((e) => add(mul(e, 3), 1), word(3)),
      );
    else if (depth % 20 === 0) b.for("once", cast("index", word(1)), () => nest(b, depth - 1));
    else b.if(gt(word(1), 0), () => nest(b, depth - 1));
  };
  return trial((b) => nest(b, 270));
}

export const STATEMENTS: Readonly<Record<string, () => Trial>> = { jumps, moves, calls, manyParameters, deepNesting };
