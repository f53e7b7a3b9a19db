// Runs a group band by band. Each thread takes a range of bands, and holds every internal buffer as a window of rows in
// its own scratch memory. At a new band the rows that overlap the last one are moved to the top of the window, and each
// member, narrowed to the rows that are missing, runs as an ordinary kernel.
import {
  add,
  byteWidth,
  ceilDiv,
  constantOf,
  type Expr,
  eq,
  extentsOf,
  int,
  lt,
  max,
  min,
  mul,
  not,
  offset,
  or,
  productOf,
  type Statement,
  select,
  sub,
  TRUE,
  type Variable,
} from "@residua/ir-core";
import { LINE_BYTES } from "../caches.js";
import { rewriter } from "../dag.js";
import { digitsOf } from "../emit/loops.js";
import type { KernelBuilder } from "../emit/tasks.js";
import { scratchStride } from "../emit/tasks.js";
import { estimate, estimateCount, times } from "../extent.js";
import { mapReduction } from "../graph/stage.js";
import {
  type Access,
  allAxes,
  type Buffer,
  extentAlong,
  factorsOf,
  type Nest,
  type Owned,
  stepsOf,
  strideOf,
} from "../nest/nest.js";
import type { PlacedNest } from "../nest/place.js";
import type { Group, Member, Window } from "./group.js";

const extentOf = ({ placed, axis }: Pick<Member, "placed" | "axis">): Expr => extentAlong(placed.nest.axes, axis);

const overlaps = (window: Window) => window.end > window.first;

/** The height of a band: at most the group's, and such that threads get equal shares. */
function heightOf(group: Group, threads: number): number {
  const last = group.members.at(-1)!;
  const extent = constantOf(extentOf(last));
  if (extent === undefined) return group.height;
  const outer = last.outer.map((axis) => extentOf({ ...last, axis })).filter((own) => own.kind === "literal");
  const sharers = estimateCount(outer) % threads === 0 || estimateCount(outer) >= 4 * threads ? 1 : threads;
  const fewest = Math.ceil(Math.ceil(extent / group.height) / sharers) * sharers;
  for (let bands = fewest; bands <= 2 * fewest; bands += sharers) if (extent % bands === 0) return extent / bands;
  return Math.ceil(extent / fewest);
}

/** Where each internal buffer lies in a thread's scratch memory, and the size of that memory. */
export function scratchOf(group: Group, threads: number): { starts: Map<Buffer, Expr>; bytes: Expr } {
  const height = heightOf(group, threads);
  const starts = new Map<Buffer, Expr>();
  let bytes: Expr = int(0);
  for (const [buffer, { scale, first, end, stride }] of group.windows) {
    starts.set(buffer, bytes);
    bytes = add(
      bytes,
      mul(
        ceilDiv(times(stride, scale * height + end - first, byteWidth((buffer as Owned).dtype)), LINE_BYTES),
        LINE_BYTES,
      ),
    );
  }
  return { starts, bytes };
}

/** The part of a nest at `point` of its outer axes and `count` steps of its row axis from `from`. */
function narrowed(
  { placed, outer, axis }: Member,
  point: readonly Expr[],
  from: Expr,
  count: Expr,
  relocate: (access: Access) => Access | undefined,
): PlacedNest {
  const { nest } = placed;
  const keepsAxis = axis !== undefined && constantOf(count) !== 1;
  const fixed = new Map<Variable, Expr>(outer.map((own, i) => [own, point[i]!]));
  const values = new Map<Expr, Expr>(fixed);
  if (axis) values.set(axis, keepsAxis ? add(axis, from) : from);
  const rewrite = rewriter((e) => (e.kind === "variable" ? (values.get(e) ?? e) : undefined));
  const narrow = (access: Access): Access => {
    const inside = relocate(access);
    const moved = inside ?? access;
    let start = axis ? add(moved.offset, mul(from, strideOf(access, axis))) : moved.offset;
    if (!inside) for (const [own, at] of fixed) start = add(start, mul(at, strideOf(access, own)));
    return {
      ...moved,
      offset: start,
      strides: new Map([...access.strides].filter(([own]) => !fixed.has(own) && (own !== axis || keepsAxis))),
    };
  };
  const band: Nest = {
    axes: nest.axes.flatMap((own) =>
      own.variable === axis ? (keepsAxis ? [{ ...own, extent: count }] : []) : fixed.has(own.variable) ? [] : [own],
    ),
    value: rewrite(nest.value),
    reduction: nest.reduction && mapReduction(nest.reduction, rewrite),
    reads: nest.reads.map(narrow),
    output: narrow(nest.output),
    outputRest: rewrite(nest.outputRest),
  };
  return { ...placed, nest: band };
}

export function emitBands(
  kernel: KernelBuilder,
  group: Group,
  scratch: Expr,
  compile: (placed: PlacedNest) => Statement,
): void {
  const { code, target } = kernel;
  const { members, windows } = group;
  const last = members.at(-1)!;
  const extent = extentOf(last);
  const height = heightOf(group, target.threads);
  const { starts, bytes } = scratchOf(group, target.threads);
  const grid = [...last.outer.map((axis) => extentOf({ ...last, axis })), ceilDiv(extent, height)];
  const slides = [...windows.values()].some(overlaps);
  const isEven = extent.kind === "literal" && Number(extent.value) % height === 0;
  const cyclesOf = ({ nest }: PlacedNest) =>
    (stepsOf(allAxes(nest)) * (factorsOf(nest) ? 2.5 : 8)) / target.vectorBytes;
  const cycles = members.reduce((sum, { placed }) => sum + cyclesOf(placed), 0);
  const shared = kernel.isShared(extentsOf(last.placed.nest.axes), cycles / stepsOf(last.placed.nest.axes));

  kernel.share(productOf(grid), shared, slides ? 1 : 2, (firstItem, endItem, thread) =>
    code.range("item", firstItem, endItem, (item) => {
      const point = digitsOf(code, item, grid);
      const top = code.let("top", mul(point.at(-1)!, height));
      const bottom = code.let("bottom", isEven ? add(top, height) : min(add(top, height), extent));
      const isFirst = slides ? code.let("isFirst", or(eq(item, firstItem), eq(top, 0))) : TRUE;
      const addresses = new Map(
        [...starts].map(([buffer, start]) => [
          buffer,
          code.let("window", offset(scratch, add(mul(thread, scratchStride(bytes, target)), start))),
        ]),
      );

      code.if(not(isFirst), () => {
        for (const [buffer, { scale, first, kept, end, stride }] of windows) {
          const rowBytes = times(stride, byteWidth((buffer as Owned).dtype));
          const at = (row: number) => offset(addresses.get(buffer)!, mul(rowBytes, row - first));
          if (end > kept)
            code.emit({
              kind: "copy",
              to: at(kept),
              from: at(kept + scale * height),
              bytes: mul(rowBytes, end - kept),
            });
        }
      });
      const relocate = (access: Access): Access | undefined => {
        const window = windows.get(access.buffer);
        if (!window) return undefined;
        const base = mul(add(mul(top, window.scale), window.first), window.stride);
        return {
          ...access,
          buffer: { kind: "address", address: addresses.get(access.buffer)! },
          offset: sub(access.offset, base),
        };
      };
      for (const member of members) {
        const { rows, shift } = member;
        const steps = extentOf(member);
        const isAligned =
          isEven &&
          rows.first === rows.end &&
          rows.next === rows.end &&
          constantOf(shift) === rows.end &&
          estimate(steps) === estimate(extent) * rows.scale &&
          steps.kind === "literal";
        if (isAligned) {
          code.emit(compile(narrowed(member, point, mul(top, rows.scale), int(height * rows.scale), relocate)));
          continue;
        }
        const start = rows.first === rows.next ? rows.first : select(isFirst, rows.first, rows.next);
        const from = code.let("from", max(sub(add(mul(top, rows.scale), start), shift), 0));
        const count = code.let("count", sub(min(sub(add(mul(bottom, rows.scale), rows.end), shift), steps), from));
        // The bound is never reached in vain: it tells the schedule how tall a band is.
        const bounded =
          constantOf(steps) === 1 ? int(1) : min(count, height * rows.scale + Math.max(0, rows.end - rows.first));
        code.if(lt(0, count), () => code.emit(compile(narrowed(member, point, from, bounded, relocate))));
      }
    }),
  );
}
