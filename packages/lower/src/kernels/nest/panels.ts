// A tile walks down a few columns of its wide factor. Where the rows of that factor are a large power of two apart, all
// those steps fall in the same few sets of the cache, so a factor that is used often is first copied into narrow panels.

import {
  add,
  byteWidth,
  constantOf,
  int,
  mul,
  substitute,
  type Target,
  type Variable,
  variable,
} from "@residua/ir-core";
import { PAGE_BYTES } from "../caches.js";
import { times } from "../extent.js";
import {
  type Access,
  allAxes,
  extentAlong,
  factorsOf,
  isPackable,
  type Nest,
  pinnedAxes,
  stepsOf,
  strideOf,
} from "./nest.js";

const FEWEST_ROWS = 32;

/** `nest` with `along` cut into panels, and the factor to copy, if it has one that would conflict with itself. */
export function inPanels(nest: Nest, along: Variable, target: Target): { nest: Nest; factor: Access } | undefined {
  const wide = factorsOf(nest)?.find((factor) => factor.strides.has(along));
  const extent = constantOf(extentAlong(nest.axes, along));
  if (!wide || !extent || isPackable(wide, allAxes(nest)) || pinnedAxes(nest).has(along)) return undefined;
  const rows = stepsOf(nest.axes.filter((axis) => !wide.strides.has(axis.variable)));
  const width = ((target.registers >= 32 ? 4 : 2) * target.vectorBytes) / byteWidth(wide.dtype);
  const rowBytes = extent * byteWidth(wide.dtype);
  // The lowest set bit of the distance says how many sets the rows share.
  const rowsInCache = target.l1Bytes / Math.min(rowBytes & -rowBytes, PAGE_BYTES);
  const conflicts = extent % width === 0 && extent > width && stepsOf(nest.reduction!.axes) > 4 * rowsInCache;
  if (!conflicts || rows < FEWEST_ROWS) return undefined;

  const panel = { variable: variable("panel"), extent: int(extent / width) };
  const joined = new Map([[along, add(mul(panel.variable, width), along)]]);
  const split = (access: Access): Access =>
    access.strides.has(along)
      ? {
          ...access,
          strides: new Map(access.strides).set(panel.variable, times(strideOf(access, along), width)),
          subscripts: access.subscripts?.map((index) => substitute(index, joined)),
        }
      : access;
  const reads = nest.reads.map(split);
  const axes = nest.axes.flatMap((axis) =>
    axis.variable === along ? [panel, { ...axis, extent: int(width) }] : [axis],
  );
  return { nest: { ...nest, axes, reads, output: split(nest.output) }, factor: reads[nest.reads.indexOf(wide)]! };
}
