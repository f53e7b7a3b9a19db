import { byteWidth, type Target } from "@residua/ir-core";
import { isCostly, partsOf } from "../dag.js";
import { estimate } from "../extent.js";
import { allAxes, expressionsOfNest, extentAlong, type Nest } from "../nest/nest.js";
import { acrossLanesSchedule } from "./across-lanes.js";
import { chainsSchedule, elementwiseSchedule } from "./elementwise.js";
import type { Orientation } from "./orient.js";
import { productSchedule } from "./product.js";
import { lanesFor } from "./register-tile.js";
import type { Schedule } from "./schedule.js";
import { windowSchedule } from "./window.js";

/** `exact` asks that no element be written twice. */
export function chooseSchedule(
  nest: Nest,
  { template, vectorAxis }: Orientation,
  exact: boolean,
  target: Target,
): Schedule {
  const extent = extentAlong(allAxes(nest), vectorAxis);
  const parts = [...partsOf(expressionsOfNest(nest)).keys()];
  const type = nest.reduction?.term.type ?? nest.output.dtype;
  const lanes = vectorAxis ? lanesFor(type, extent, target) : 1;
  const vectorCount = Math.max(1, Math.ceil(estimate(extent) / lanes));
  const costly = parts.filter(isCostly).length;
  const base: Schedule = {
    template,
    vectorAxis,
    lanes,
    vectors: 1,
    rowAxis: undefined,
    rows: 1,
    unrolledAxis: undefined,
    exact: exact || template === "ordered",
    exactRows: exact || template === "ordered",
    rowsPerPanel: undefined,
    turns: undefined,
    splitsBlocks: false,
    cyclesPerStep: (1 + parts.length / 6 + 8 * costly) / lanes + (0.06 * (nest.reads.length + 1) * byteWidth(type)) / 4,
  };
  const reducesLanes = nest.reduction?.axes.some((axis) => axis.variable === vectorAxis);
  if (reducesLanes) return acrossLanesSchedule(nest, base, vectorCount, costly > 0, target);

  if (vectorAxis && (template === "contraction" || template === "matrix-vector")) {
    return productSchedule(nest, base, vectorCount, target);
  }
  if (vectorAxis && template === "window" && lanes > 1 && !costly)
    return windowSchedule(nest, base, vectorCount, target);
  if (template === "ordered") return chainsSchedule(nest, base);
  return elementwiseSchedule(nest, base, vectorCount, parts.length, costly > 0, target);
}

/** Limits serve only on the outermost loop of a reduction, and where they are the same over a whole tile. */
export function withUsableLimits(nest: Nest, { vectorAxis, rowAxis, columnAxis, unrolledAxis }: Schedule): Nest {
  const { reduction } = nest;
  if (!reduction?.limits) return nest;
  const { axis, from, to } = reduction.limits;
  const mentioned = partsOf([axis, from, to]);
  const isUsable =
    reduction.axes[0]!.variable === axis &&
    ![vectorAxis, rowAxis, columnAxis, unrolledAxis].some((own) => mentioned.has(own!));
  return isUsable ? nest : { ...nest, reduction: { ...reduction, limits: undefined } };
}
