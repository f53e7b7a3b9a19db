// Two symbolic extents that differ in form may broadcast, but a kernel that allows for it must test for 1 on that axis.
// Where an extent is worked out from others, such as the two sides of a skip connection, the model means them to be
// equal. Saying so keeps kernels plain, and a run with sizes for which they differ is refused.
import { type Expr, int, le } from "@residua/ir-core";
import { sameExtent } from "@residua/ops";
import { complexity, holdsAlways } from "./extents.js";
import { isPerValue } from "./per-value.js";
import type { Value } from "./value.js";

const isWorkedOut = (extent: Expr) => extent.kind === "binary";
const isAtMostOne = (extent: Expr) => holdsAlways(le(extent, 1));

/** What `extent` is taken to be where it meets `other`. */
function settled(extent: Expr, other: Expr): Expr {
  if (!isWorkedOut(extent) && !isWorkedOut(other)) return extent;
  if (other === int(1) || extent === int(1) || isPerValue(extent) || isPerValue(other) || sameExtent(extent, other))
    return extent;
  if (isAtMostOne(extent)) return isWorkedOut(extent) ? int(1) : extent;
  if (isAtMostOne(other)) return extent;
  const order = complexity(other) - complexity(extent) || other.hash - extent.hash;
  return order < 0 ? other : extent;
}

/** The operands of a broadcast. The last `skipped` axes take no part. */
export function aligned(operands: readonly Value[], skipped = 0): readonly Value[] {
  if (!operands.some((operand) => operand.shape.some(isWorkedOut))) return operands;
  return operands.map((operand) => {
    const shape = operand.shape.map((extent, axis) =>
      axis >= operand.rank - skipped
        ? extent
        : operands.reduce(
            (met, other) => settled(met, other.shape[axis + other.rank - operand.rank] ?? int(1)),
            extent,
          ),
    );
    return operand.withShape(shape);
  });
}
