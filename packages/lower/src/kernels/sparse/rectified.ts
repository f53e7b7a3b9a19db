import type { Expr, Tensor } from "@residua/ir-core";
import type { Stage } from "../graph/stage.js";

const isZero = (e: Expr) => e.kind === "literal" && e.value === 0;

const isPerChannel = (e: Expr) =>
  e.kind === "literal" || (e.kind === "read" && e.indices.filter((index) => index.kind !== "literal").length <= 1);
/** Adding a tensor that was rectified before leaves few negative sums. */
const isResidualSum = (e: Expr) => e.kind === "binary" && e.op === "add" && !isPerChannel(e.a) && !isPerChannel(e.b);

/** The tensors that have been clamped at zero from below, so that about half of their elements are zero. */
export function rectifiedTensors(stages: readonly Stage[]): Set<Tensor> {
  const rectified = new Set<Tensor>();
  const isRectified = (e: Expr): boolean => {
    if (e.kind === "read") return rectified.has(e.tensor);
    if (e.kind !== "binary") return isZero(e);
    if (e.op === "max") return isZero(e.b) && !isResidualSum(e.a);
    return e.op === "min" && e.b.kind === "literal" && e.b.value > 0 && isRectified(e.a);
  };
  for (const { tensor, bodies } of stages)
    if (bodies.length > 0 && bodies.every((body) => isRectified(body.value))) rectified.add(tensor);
  return rectified;
}
