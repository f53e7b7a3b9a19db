import {
  add,
  apply,
  type Expr,
  type LoopFunction,
  lane,
  lt,
  type MathOp,
  pack,
  StatementBuilder,
  select,
  shuffle,
  variable,
} from "@residua/ir-core";
import { erf, exp, expm1, sigmoid, tanh } from "./exponential.js";
import { Floats, type Format, type Routine, type RoutineWithFallback } from "./floats.js";
import { log, log1p, pow } from "./logarithm.js";
import { floorMod, mod } from "./remainder.js";
import { acos, asin, atan, cos, sin, tan } from "./trigonometry.js";

export type RoutineName = MathOp | "pow" | "mod" | "floorMod";

export const ROUTINES: Readonly<Record<RoutineName, Routine | RoutineWithFallback>> = {
  exp,
  expm1,
  log,
  log1p,
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  tanh,
  sigmoid,
  erf,
  pow,
  mod,
  floorMod,
};

/** Whether any lane of `mask` is set, in a logarithmic number of steps. */
function anyLane(floats: Floats, mask: Expr): Expr {
  if (floats.lanes === 1) return mask;
  let count = floats.let("count", select(mask, floats.number(1), 0));
  for (let distance = floats.lanes / 2; distance >= 1; distance /= 2) {
    const partners = Array.from({ length: floats.lanes }, (_, i) => i ^ distance);
    count = floats.let("count", add(count, shuffle(count, count, partners)));
  }
  return lt(0, lane(count, 0));
}

/** The functions that a program's maths calls, each written when it is first needed. */
export class MathLibrary {
  readonly functions = new Map<string, LoopFunction>();

  call(routine: RoutineName, format: Format, args: readonly Expr[]): Expr {
    const lanes = args[0]!.lanes;
    const name = `math_${routine}_${format}x${lanes}`;
    if (!this.functions.has(name)) this.functions.set(name, this.define(name, routine, format, lanes, args.length));
    return apply(name, args, format, lanes);
  }

  private define(name: string, routineName: RoutineName, format: Format, lanes: number, arity: number): LoopFunction {
    const params = ["x", "y"].slice(0, arity).map((param) => variable(param, format, lanes));
    const [x, y] = [params[0]!, params.at(-1)!];
    const code = new StatementBuilder();
    const floats = new Floats(code, format, lanes);
    const give = (value: Expr) => code.emit({ kind: "return", values: [value] });
    const routine = ROUTINES[routineName];
    if (typeof routine === "function") give(routine(floats, x, y));
    else {
      const oneLane = (at: number) =>
        this.call(
          routineName,
          format,
          params.map((param) => lane(param, at)),
        );
      code.if(anyLane(floats, routine.isRare(floats, x, y)), () =>
        give(lanes === 1 ? routine.rare(floats, x, y) : pack(Array.from({ length: lanes }, (_, at) => oneLane(at)))),
      );
      give(routine.usual(floats, x, y));
    }
    return { name, params, results: [{ type: format, lanes }], body: code.statements };
  }
}
