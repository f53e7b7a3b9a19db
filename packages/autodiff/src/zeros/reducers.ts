import { Analyser } from "@residua/arith";
import { eq, lt, type Reduce } from "@residua/ir-core";
import { bindAxes } from "../graph/scope.js";

/** Whether zero terms can be left out of `e`: it is a sum, or has one term under the facts of `analyser`. */
export function isSum(e: Reduce, analyser: Analyser = new Analyser()): boolean {
  return e.reducer === "sum" || e.axes.every(({ extent }) => analyser.prove(eq(extent, 1)));
}

/** Whether `e` is zero when all its terms are. That holds for any reducer over a domain that is not empty. */
export function canFactorZero(e: Reduce, analyser: Analyser = new Analyser()): boolean {
  const isInhabited = () =>
    e.axes.every((axis) => {
      const hasPoints = analyser.prove(lt(0, axis.extent));
      bindAxes(analyser, [axis]);
      return hasPoints;
    });
  return e.reducer === "sum" || analyser.scoped(isInhabited);
}
