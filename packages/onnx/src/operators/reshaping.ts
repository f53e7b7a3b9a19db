// Operators that move or repeat elements, and keep them all.
import {
  constantOf,
  type Expr,
  type ExprLike,
  eq,
  floorDiv,
  int,
  le,
  lt,
  max,
  mul,
  productOf,
  refuse,
  select,
  somePart,
} from "@residua/ir-core";
import { broadcastShapes, checkRank } from "@residua/ops";
import { aligned } from "../graph/align.js";
import { holdsAlways } from "../graph/extents.js";
import { staticExtent } from "../graph/known.js";
import type { Value } from "../graph/value.js";
import { type Converters, converter, type Node } from "../node.js";

/** An entry that comes from data may turn out to be 0 or -1, as no size can. */
const isFromData = (entry: Expr) => somePart(entry, (part) => part.kind === "variable") && !holdsAlways(le(0, entry));

function reshape(node: Node): Value {
  const [x, copiesZeros] = [node.input(0), !node.flag("allowzero")];
  const entries = node.requiredIntegers("shape", 1).map((entry, axis) => {
    if (constantOf(entry)! < -1) refuse(`the shape has the extent ${constantOf(entry)}`);
    if (!copiesZeros) return entry;
    if (constantOf(entry) === 0) return x.extent(axis);
    return isFromData(entry) && axis < x.rank ? select(eq(entry, 0), x.extent(axis), entry) : entry;
  });
  checkRank(entries.length);
  if (!entries.some(isFromData) || entries.some((entry) => constantOf(entry) === -1)) return x.reshape(entries);
  const rest = floorDiv(productOf(x.shape), max(productOf(entries.map((entry) => max(entry, 1))), 1));
  return x.reshape(entries.map((entry) => select(lt(entry, 0), rest, entry)));
}

function flatten(node: Node): Value {
  const [x, given] = [node.input(0), node.int("axis", 1)];
  const axis = given === x.rank ? given : x.axis(given);
  return x.reshape([productOf(x.shape.slice(0, axis)), productOf(x.shape.slice(axis))]);
}

function squeeze(node: Node): Value {
  const [x, axes] = [node.input(0), node.numbers("axes", 1)];
  const isUnit = (axis: number) => staticExtent(x, axis, "the rank of the result") === 1;
  return x.squeeze(...(axes?.length ? axes : x.axes().filter(isUnit)));
}

function expand(node: Node): Value {
  const operands = aligned([node.input(0), node.graph.full("bool", node.requiredIntegers("shape", 1), 0)]);
  const shapes = operands.map(({ shape }) => shape);
  return operands[0]!.broadcast(broadcastShapes(shapes, (holds, message) => isFalse(holds) && refuse(message())));
}

const isFalse = (condition: Expr) => condition.kind === "literal" && !condition.value;

function blocksOf(node: Node): { x: Value; block: number; shape: [Expr, Expr, Expr, Expr] } {
  const [x, block] = [node.input(0).withRank(4, "the input"), node.int("blocksize")];
  if (block < 1) refuse(`expected a positive blocksize, got ${block}`);
  return { x, block, shape: x.shape as [Expr, Expr, Expr, Expr] };
}

function depthToSpace(node: Node): Value {
  const { x, block, shape } = blocksOf(node);
  const [[batch, , height, width], depth] = [shape, floorDiv(shape[1], block * block)];
  const parts: ExprLike[] = [block, block, depth];
  const spread =
    node.choice("mode", "DCR", "CRD") === "DCR"
      ? x.reshape([batch, ...parts, height, width]).transpose([0, 3, 4, 1, 5, 2])
      : x.reshape([batch, ...parts.toReversed(), height, width]).transpose([0, 1, 4, 2, 5, 3]);
  return spread.reshape([batch, depth, mul(height, block), mul(width, block)]);
}

function spaceToDepth(node: Node): Value {
  const { x, block, shape } = blocksOf(node);
  const [[batch, depth], rows, columns] = [shape, floorDiv(shape[2], block), floorDiv(shape[3], block)];
  const gathered = x.reshape([batch, depth, rows, block, columns, block]).transpose([0, 3, 5, 1, 2, 4]);
  return gathered.reshape([batch, mul(depth, block * block), rows, columns]);
}

function tile(node: Node): Value {
  const [x, reps] = [node.input(0), node.requiredIntegers("repeats", 1)];
  if (reps.length !== x.rank) refuse(`expected ${x.rank} repeats, got ${reps.length}`);
  return reps.every((count) => count === int(1)) ? x : x.op("tile", { reps });
}

export const RESHAPING: Converters = {
  Reshape: converter("allowzero", reshape),
  Flatten: converter("axis", flatten),
  Squeeze: converter("axes", squeeze),
  Unsqueeze: converter("axes", (node) =>
    node.input(0).unsqueeze(...(node.numbers("axes", 1) ?? refuse("the axes are missing"))),
  ),
  Transpose: converter("perm", (node) => node.input(0).transpose(node.ints("perm") ?? node.input(0).axes().reverse())),
  Expand: converter("", expand),
  Tile: converter("", tile),
  DepthToSpace: converter("blocksize mode", depthToSpace),
  SpaceToDepth: converter("blocksize", spaceToDepth),
};
