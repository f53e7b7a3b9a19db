// The one register tile, which every template shares. Each access gets a pointer to the tile's corner, and its other
// elements lie at fixed distances from that, so an inner loop holds only loads, arithmetic and one increment a pointer.
import {
  type Axis,
  add,
  arithmeticType,
  byteWidth,
  cast,
  ceilDiv,
  constantOf,
  type Expr,
  type ExprLike,
  int,
  isFloat,
  load,
  min,
  mul,
  offset,
  type StatementBuilder,
  somePart,
  sub,
  substitute,
  TRUE,
  type Variable,
} from "@residua/ir-core";
import { partsOf } from "../dag.js";
import { estimate } from "../extent.js";
import type { Reduction } from "../graph/stage.js";
import { type Access, expressionsOfNest, type Nest, stepsOf, strideOf } from "../nest/nest.js";
import type { Schedule } from "../schedule/schedule.js";
import { coverTerms, evenly, type Run } from "./cover.js";
import { prefetchNextPanel } from "./prefetch.js";
import { combine, emptyReduction, type Point, ValueEmitter } from "./value.js";

/** A float sum of more terms than this goes on in a second accumulator, which keeps its rounding error small. */
const MOST_TERMS = 8192;
const TERMS_IN_BLOCK = 1024;

export interface Tile {
  /** The value of each axis of the result at the tile's corner. */
  readonly origin: ReadonlyMap<Variable, Expr>;
  readonly rows: Run;
  readonly vectors: Run;
  /** The number of the tile along the vector axis, which selects a panel of packed constants. */
  readonly block: Expr;
  /** Which of the tiles that pass over one panel this is, where they prefetch the next. */
  readonly turn?: Expr | undefined;
}

/** One result of a tile, or one vector of them: how far it is from the corner along each axis. */
interface Element {
  readonly shift: ReadonlyMap<Variable, Expr>;
  /** The same along the vector axis, within a panel. */
  readonly inPanel: Expr;
}

/** A loop of the reduction. Its axis takes the values `start`, `start + step` and so on. */
interface ReductionLoop {
  readonly axis: Variable;
  readonly count: Expr;
  /** The largest that `count` can be. */
  readonly most: Expr;
  readonly start: Expr;
  readonly step: number;
}

type Pointers = ReadonlyMap<Access, Expr>;

export const advanced = (address: Expr, elements: ExprLike, access: Access): Expr =>
  offset(address, mul(elements, byteWidth(access.dtype)));

export const pastFloats = (address: Expr, count: ExprLike): Expr => offset(address, mul(count, byteWidth("float32")));

/** Emits tiles of a nest whose accesses all have an address. */
export class TileEmitter {
  private readonly uses: ReadonlyMap<Expr, number>;

  private readonly accesses: ReadonlyMap<Expr, Access>;

  constructor(
    private readonly code: StatementBuilder,
    private readonly nest: Nest,
    private readonly schedule: Pick<
      Schedule,
      "template" | "columnAxis" | "vectorAxis" | "rowAxis" | "unrolledAxis" | "lanes" | "vectors"
    > & { readonly turns?: number | undefined },
  ) {
    this.uses = partsOf(expressionsOfNest(nest));

    this.accesses = new Map(nest.reads.map((read) => [read.handle, read]));
  }

  private distance(access: Access, steps: ReadonlyMap<Variable, Expr>, alongPanel: Expr): Expr {
    let sum = access.panelStride === undefined ? int(0) : alongPanel;
    // Literals are summed apart, so that two ways to the same element give equal loads.
    let known = 0;
    for (const [axis, step] of steps) {
      if (access.panelStride !== undefined && axis === this.schedule.vectorAxis) continue;
      const part = mul(step, strideOf(access, axis));
      if (part.kind === "literal") known += Number(part.value);
      else sum = add(sum, part);
    }
    return add(sum, known);
  }

  /** A guarded access gets no pointer, since its corner may lie outside its buffer. */
  private corners(accesses: readonly Access[], tile: Pick<Tile, "origin" | "block">): Map<Access, Expr> {
    return new Map(
      accesses
        .filter((access) => !access.guarded)
        .map((access) => {
          const elements = this.distance(access, tile.origin, mul(tile.block, access.panelStride ?? 0));
          return [
            access,
            this.code.let(access.handle.name, advanced(addressOf(access), add(elements, access.offset), access)),
          ];
        }),
    );
  }

  private place(
    access: Access,
    origin: Tile["origin"],
    element: Element,
    pointers: Pointers,
    rest: Expr,
  ): [Expr, Expr] {
    const within = add(this.distance(access, element.shift, element.inPanel), rest);
    const pointer = pointers.get(access);
    if (pointer) return [pointer, within];
    return [addressOf(access), add(add(this.distance(access, origin, int(0)), access.offset), within)];
  }

  private point(origin: Tile["origin"], element: Element, pointers: Pointers): Point {
    const values = new Map<Expr, Expr>(origin);
    for (const [axis, step] of element.shift) values.set(axis, add(origin.get(axis) ?? 0, step));
    return {
      values,
      locate: (e, rest) => load(e.type, ...this.place(this.accesses.get(e.buffer)!, origin, element, pointers, rest)),
    };
  }

  private elements(rows: Run, vectors: Run, lane: Expr): Element[] {
    const { rowAxis, columnAxis, vectorAxis } = this.schedule;
    const columns = evenly(stepsOf(this.nest.axes.filter((axis) => axis.variable === columnAxis)), 1);
    return rows.offsets.flatMap((row) =>
      columns.flatMap((column) =>
        vectors.offsets.map((start, vector) => {
          const shift = new Map<Variable, Expr>();
          if (rowAxis) shift.set(rowAxis, int(row));
          if (columnAxis) shift.set(columnAxis, int(column));
          if (vectorAxis) shift.set(vectorAxis, add(lane, start));
          return { shift, inPanel: add(lane, vector * vectors.lanes) };
        }),
      ),
    );
  }

  /** One step of the innermost loop, for every element and every step of the unrolled axis. */
  private step(
    origin: Tile["origin"],
    elements: readonly Element[],
    totals: readonly Variable[],
    pointers: Pointers,
  ): void {
    const { reducer, term, axes } = this.nest.reduction!;
    const unrolled = axes.find((axis) => axis.variable === this.schedule.unrolledAxis);
    const values = new ValueEmitter(this.code, this.uses);
    for (let tap = 0; tap < (unrolled ? estimate(unrolled.extent) : 1); tap++) {
      elements.forEach((element, i) => {
        const shift = unrolled ? new Map(element.shift).set(unrolled.variable, int(tap)) : element.shift;
        const point = this.point(origin, { ...element, shift }, pointers);
        this.code.assign(totals[i]!, values.accumulate(reducer, totals[i]!, term, point));
      });
    }
  }

  private accumulators(count: number): Variable[] {
    const { reducer, term } = this.nest.reduction!;
    return Array.from({ length: count }, () =>
      this.code.mutable("sum", emptyReduction(reducer, arithmeticType(term.type))),
    );
  }

  private prefetcher({ turn }: Tile, corners: Pointers): (() => void) | undefined {
    const { turns, vectorAxis, lanes, vectors, unrolledAxis } = this.schedule;
    const [weights, start] = [...corners].find(([read]) => read.strides.has(vectorAxis!)) ?? [];
    if (!turn || !turns || !weights || unrolledAxis) return undefined;
    const panel = {
      start: start!,
      steps: stepsOf(this.nest.reduction!.axes),
      bytesPerStep: lanes * vectors * byteWidth(weights.dtype),
    };
    return prefetchNextPanel(this.code, panel, turn, turns);
  }

  /** Runs the reduction's loops, and gives the total of each element. */
  private reduce(tile: Tile, loops: readonly ReductionLoop[], elements: readonly Element[]): Variable[] {
    const { code } = this;
    const { reducer, term } = this.nest.reduction!;
    const start = new Map([...tile.origin, ...loops.map((loop) => [loop.axis, loop.start] as const)]);
    const corners = this.corners(
      this.nest.reads.filter((read) => read.inTerm),
      { ...tile, origin: start },
    );
    const pointers = new Map([...corners].map(([read, corner]) => [read, code.mutable(read.handle.name, corner)]));
    const prefetch = this.prefetcher(tile, corners);
    const rounds = reducer === "sum" && isFloat(term.type) && term.type !== "float64";
    const termsFrom = (depth: number) => loops.slice(depth).reduce((terms, loop) => terms * estimate(loop.most), 1);
    const travel = (loop: ReductionLoop | undefined, read: Access, steps: ExprLike) =>
      loop ? mul(steps, mul(loop.step, strideOf(read, loop.axis))) : int(0);

    const nestFrom = (depth: number, origin: Tile["origin"], totals: readonly Variable[]): void => {
      const loop = loops[depth];
      if (!loop) {
        prefetch?.();
        this.step(origin, elements, totals, pointers);
        return;
      }
      const inner = loops[depth + 1];
      const steps = (from: Expr, to: Expr, sums: readonly Variable[]) =>
        code.range("k", from, to, (k) => {
          nestFrom(depth + 1, new Map(origin).set(loop.axis, add(loop.start, mul(k, loop.step))), sums);
          for (const [read, pointer] of pointers) {
            const further = sub(travel(loop, read, 1), travel(inner, read, inner?.count ?? 0));
            if (constantOf(further) !== 0) code.assign(pointer, advanced(pointer, further, read));
          }
        });
      const isLong =
        termsFrom(depth) > MOST_TERMS || (loop.most.kind !== "literal" && this.schedule.template !== "contraction");
      if (!rounds || !isLong) {
        steps(int(0), loop.count, totals);
        return;
      }
      const size = Math.max(1, Math.floor(TERMS_IN_BLOCK / termsFrom(depth + 1)));
      code.range("part", 0, ceilDiv(loop.count, size), (part) => {
        const sums = this.accumulators(totals.length);
        steps(mul(part, size), min(mul(add(part, 1), size), loop.count), sums);
        totals.forEach((total, i) => {
          code.assign(total, add(total, sums[i]!));
        });
      });
    };
    const totals = this.accumulators(elements.length);
    nestFrom(0, tile.origin, totals);
    return totals;
  }

  private loopsOver(axes: readonly Axis[], { origin }: Tile): ReductionLoop[] {
    const { limits } = this.nest.reduction!;
    return axes
      .filter((axis) => axis.variable !== this.schedule.unrolledAxis)
      .map(({ variable: axis, extent }) => {
        if (axis !== limits?.axis) return { axis, count: extent, most: extent, start: int(0), step: 1 };
        const start = this.code.let("first", substitute(limits.from, origin));
        const count = this.code.let("taps", sub(substitute(limits.to, origin), start));
        return { axis, count, most: extent, start, step: 1 };
      });
  }

  /** Computes and stores each element, given its total where there is a reduction. */
  private finish(
    tile: Pick<Tile, "origin" | "block">,
    elements: readonly Element[],
    totals: readonly Expr[],
    exists = (_element: number): Expr => TRUE,
  ): void {
    const { code, nest } = this;
    const { reduction, ordering, output } = nest;
    const pointers = this.corners([...nest.reads.filter((read) => !read.inTerm), output], tile);
    const shared = new ValueEmitter(code, this.uses);
    const elementwise = !reduction && !ordering && this.schedule.template === "elementwise";
    // A store between the loads of a tile would keep the vectoriser from joining them.
    const stores: (() => void)[] = [];
    elements.forEach((element, i) => {
      const point = this.point(tile.origin, element, pointers);
      if (reduction) point.values.set(reduction.result, cast(reduction.result.type, totals[i]!));
      const condition = ordering ? shared.emit(ordering.condition, point) : exists(i);
      code.if(condition, () => {
        const values = condition.kind === "literal" ? shared : shared.inner();
        const rest = values.emit(nest.outputRest, point);
        const [place, value] = [
          this.place(output, tile.origin, element, pointers, rest),
          values.emit(nest.value, point),
        ];
        const held = elementwise && somePart(value, (part) => part.kind === "load") ? code.let("v", value) : value;
        if (elementwise) stores.push(() => code.store(...place, held));
        else code.store(...place, value);
      });
    });
    for (const store of stores) store();
  }

  /** Computes and stores those elements of a tile that exist, from totals that were found some other way. */
  finishTile(tile: Tile, lane: Expr, totals: readonly Expr[], exists?: (element: number) => Expr): void {
    this.finish(tile, this.elements(tile.rows, tile.vectors, lane), totals, exists);
  }

  /** A tile whose vectors lie along the reduction: each row sums its lanes at the end. */
  private emitAcrossLanes(tile: Tile, { axes, reducer }: Reduction): void {
    const { code, schedule } = this;
    const { variable: axis, extent } = axes.at(-1)!;
    const results = this.elements(tile.rows, tile.vectors, int(0));
    const totals = this.accumulators(results.length);
    for (const run of coverTerms(extent, schedule.vectors, schedule.lanes)) {
      const width = run.offsets.length;
      const along = { axis, count: run.count, most: run.count, start: run.start(int(0)), step: width * run.lanes };
      code.for(
        "lane",
        run.lanes,
        (lane) => {
          const sums = this.reduce(
            tile,
            [...this.loopsOver(axes.slice(0, -1), tile), along],
            this.elements(tile.rows, run, lane),
          );
          totals.forEach((total, row) => {
            const own: Expr[] = sums.slice(row * width, (row + 1) * width);
            code.assign(
              total,
              combine(
                reducer,
                total,
                own.reduce((a, b) => combine(reducer, a, b)),
              ),
            );
          });
        },
        "vector",
      );
    }
    this.finish(tile, results, totals);
  }

  emit(tile: Tile): void {
    const { reduction } = this.nest;
    if (reduction?.axes.some((axis) => axis.variable === this.schedule.vectorAxis)) {
      this.emitAcrossLanes(tile, reduction);
      return;
    }
    const emitLane = (lane: Expr) => {
      const elements = this.elements(tile.rows, tile.vectors, lane);
      this.finish(tile, elements, reduction ? this.reduce(tile, this.loopsOver(reduction.axes, tile), elements) : []);
    };
    this.code.for("lane", tile.vectors.lanes, emitLane, "vector");
  }
}

export function addressOf({ buffer }: Access): Expr {
  if (buffer.kind === "constant") throw new Error("a constant has no address before it is packed");
  return buffer.address;
}
