// Decides where each stage lives. A tensor that padding or concatenation would only copy is placed inside the larger
// tensor from the start, and the copy disappears.
import {
  type Axis,
  add,
  byteWidth,
  constantOf,
  type DType,
  type Expr,
  exprsEqual,
  int,
  mul,
  somePart,
  substitute,
  type Tensor,
  variable,
} from "@residua/ir-core";
import { partsOf } from "./dag.js";
import { denseStrides, estimate, sameExtent, times } from "./extent.js";
import type { Graph } from "./graph/canonical.js";
import { type Body, expressionsOfBody, type Stage } from "./graph/stage.js";
import type { Buffer, Owned, View } from "./nest/nest.js";
import { type Padded, paddingOf } from "./nest/padding.js";
import type { Allocation, Region } from "./region.js";
import { rectifiedTensors } from "./sparse/rectified.js";

interface Placement {
  readonly parent: Tensor;
  readonly corner: readonly Expr[];
  readonly copy: Body;
}

export function allocate(dtype: DType, shape: readonly Expr[], innermost?: number): Owned {
  const allocation: Allocation = { address: variable("t", "address"), bytes: times(...shape, byteWidth(dtype)) };
  return {
    kind: "allocation",
    address: allocation.address,
    allocation,
    dtype,
    shape,
    strides: denseStrides(shape, innermost),
  };
}

/** The tensor that `body` copies whole, with its dimensions in the same order. */
export function copiedBy({ axes, position, value, reduction, ordering }: Body): Tensor | undefined {
  if (value.kind !== "read" || reduction || ordering || value.indices.length !== position.length) return undefined;
  const pending = [...axes];
  const isWhole = value.indices.every((index, dim) => {
    const extent = value.tensor.shape[dim]!;
    if (constantOf(extent) === 1) return true;
    const axis = pending.shift();
    return index === axis?.variable && sameExtent(axis.extent, extent) && partsOf([position[dim]!]).has(index);
  });
  return isWhole && pending.length === 0 ? value.tensor : undefined;
}

export const tensorsReadBy = (body: Body): Tensor[] =>
  [...partsOf(expressionsOfBody(body)).keys()].flatMap((part) => (part.kind === "read" ? [part.tensor] : []));

const FEWEST_CHANNELS = 4;

/** The tensors that a window slides over, each with its channel dimension: the last that the window leaves alone. */
function channelsReadBy({ axes, reduction }: Body): [Tensor, number][] {
  const mentions = (index: Expr, among: readonly Axis[]) =>
    somePart(index, (part) => among.some((axis) => axis.variable === part));
  return [...partsOf(reduction ? [reduction.term] : []).keys()].flatMap((part) => {
    if (part.kind !== "read") return [];
    const sliding = part.indices.map((index) => mentions(index, axes) && mentions(index, reduction!.axes));
    const dim = sliding.findLastIndex(
      (slides, at) => !slides && (at === 1 || constantOf(part.tensor.shape[at]!) !== 1),
    );
    const isWanted = sliding.includes(true) && dim > 0 && estimate(part.tensor.shape[dim]!) >= FEWEST_CHANNELS;
    return isWanted ? [[part.tensor, dim]] : [];
  });
}

export class Storage {
  private readonly channels = new Map<Tensor, number>();
  /** For a tensor that a window slides over, the others that the same window does. */
  private readonly companions = new Map<Tensor, Tensor[]>();
  private readonly places = new Map<Tensor, View | Expr>();
  private readonly placements = new Map<Tensor, Placement>();
  private readonly outputs: ReadonlySet<Tensor>;
  private readonly rectified: ReadonlySet<Tensor>;
  readonly padded = new Map<Tensor, Padded>();
  /** The bodies that read each tensor, in order. */
  readonly readers = new Map<Tensor, Body[]>();

  constructor(
    private readonly region: Region,
    private readonly graph: Graph,
    stages: readonly Stage[],
  ) {
    this.outputs = new Set(graph.outputs);
    this.rectified = rectifiedTensors(stages);
    for (const stage of stages) {
      const padding = stage.bodies.length > 1 && paddingOf(stage);
      if (padding) this.padded.set(stage.tensor, padding);
    }
    for (const { tensor, bodies } of stages) {
      for (const body of bodies) {
        const slidOver = channelsReadBy(body);
        for (const [source, dim] of slidOver) {
          this.channels.set(source, dim);
          const isAlike = (other: Tensor) => other !== source && exprsEqual(other.shape, source.shape);
          this.companions.set(source, slidOver.map(([other]) => other).filter(isAlike));
        }
        for (const source of new Set(tensorsReadBy(body))) if (source !== tensor) this.noteReader(source, body);
      }
      if (tensor.kind === "argsort")
        this.noteReader(tensor.source, { axes: [], position: [], value: int(0), members: [] });
    }
    const staged = new Set(stages.map((stage) => stage.tensor));
    for (const { tensor: parent, bodies } of stages) {
      for (const copy of parent.kind === "scan" ? [] : bodies) {
        const source = copiedBy(copy);
        if (!source || source.shape.length === 0 || !staged.has(source) || this.outputs.has(source)) continue;
        // A scatter goes on to change what it copied.
        if (this.placements.has(source) || (parent.kind === "scatter" && this.readers.get(source)!.length > 1))
          continue;
        const zeros = new Map(copy.axes.map((axis) => [axis.variable, int(0)]));
        this.placements.set(source, { parent, corner: copy.position.map((index) => substitute(index, zeros)), copy });
      }
    }
    // What a scatter changes must not hold another tensor that is still read.
    for (const [source, { parent }] of this.placements) {
      if (this.readers.get(source)!.length > 1 && this.lineage(parent).some(({ kind }) => kind === "scatter")) {
        this.placements.delete(source);
      }
    }
  }

  private noteReader(tensor: Tensor, body: Body): void {
    const readers = this.readers.get(tensor);
    if (readers) readers.push(body);
    else this.readers.set(tensor, [body]);
  }

  /** `tensor`, and the ever larger ones that it lies in. */
  private lineage(tensor: Tensor): Tensor[] {
    const line = [tensor];
    for (let at = this.placements.get(tensor); at; at = this.placements.get(at.parent)) line.push(at.parent);
    return line;
  }

  /** Whether `tensor` is an output, or is a scatter that more scatters turn into one. */
  becomesOutput(tensor: Tensor): boolean {
    const line = this.lineage(tensor);
    return this.outputs.has(line.at(-1)!) && (line.length === 1 || line.every(({ kind }) => kind === "scatter"));
  }

  /** Whether another tensor has already been written where `tensor` lies. */
  isPlaced(tensor: Tensor): boolean {
    return this.places.has(tensor);
  }

  /** Whether `body` would copy a tensor to where it already is. */
  isInPlace(body: Body): boolean {
    return body.value.kind === "read" && this.placements.get(body.value.tensor)?.copy === body;
  }

  setScalar(tensor: Tensor, value: Expr): void {
    this.places.set(tensor, value);
  }

  /** Where a tensor that is already computed, or comes from outside, can be read. */
  locate(tensor: Tensor): View | Expr {
    const known = this.places.get(tensor);
    if (known) return known;
    const original = this.graph.originals.get(tensor);
    // The original of a folded tensor may be larger, and may read an input in a part that has since gone.
    let buffer: Buffer = { kind: "constant", tensor };
    if (original?.kind === "placeholder") {
      const address = this.region.inputs.get(original)!;
      if (tensor.shape.length === 0) return address;
      buffer = { kind: "input", address, input: original };
    }
    const view = { buffer, offset: int(0), strides: denseStrides(tensor.shape) };
    this.places.set(tensor, view);
    return view;
  }

  /** The place of a stage, where something has already decided its layout. */
  settled(tensor: Tensor): View | undefined {
    if (this.places.has(tensor)) return this.places.get(tensor) as View;
    const root = this.lineage(tensor).at(-1)!;
    return this.places.has(root) || this.outputs.has(root) ? this.settle(tensor, tensor.shape.length - 1) : undefined;
  }

  /** The place of a stage, laid out as another is that one window reads with it, as the gradient of a pool does. */
  settledLikeCompanion(tensor: Tensor): View | undefined {
    const companions = this.lineage(tensor).flatMap((part) => this.companions.get(part) ?? []);
    const view = companions.map((other) => this.places.get(other) as View | undefined).find(Boolean);
    const dim = view?.strides.findLastIndex((stride) => constantOf(stride) === 1) ?? -1;
    return dim < 0 ? undefined : this.settle(tensor, dim);
  }

  /** Whether the rows that `body` writes lie apart, inside longer rows of `tensor` or of what holds it. */
  hasGaps(tensor: Tensor, body: Body): boolean {
    const row = this.lineage(tensor)
      .at(-1)!
      .shape.findLast((extent) => constantOf(extent) !== 1);
    const written = body.axes.at(-1)?.extent;
    return row !== undefined && written !== undefined && !sameExtent(row, written);
  }

  /** The place of a stage, laid out channels last if a window is going to slide over it. */
  settledForReaders(tensor: Tensor): View | undefined {
    const dim = this.lineage(tensor)
      .map((part) => this.channels.get(part))
      .find((own) => own !== undefined);
    return dim === undefined ? undefined : this.settle(tensor, dim);
  }

  /** The place of a stage, with `innermost` as its last dimension if nothing has decided otherwise. */
  settle(tensor: Tensor, innermost: number): View {
    let view: View | undefined;
    for (const part of this.lineage(tensor).toReversed()) {
      const placement = this.placements.get(part);
      const outer = view;
      view = this.places.get(part) as View | undefined;
      if (view) continue;
      if (placement && outer) {
        const offset = placement.corner.reduce((sum, at, dim) => add(sum, mul(at, outer.strides[dim]!)), outer.offset);
        view = { ...outer, offset, corner: placement.corner.map((at, dim) => add(at, outer.corner?.[dim] ?? 0)) };
      } else {
        const buffer = allocate(part.dtype, part.shape, this.outputs.has(part) ? undefined : innermost);
        view = { buffer, offset: int(0), strides: buffer.strides };
      }
      view = { ...view, rectified: this.rectified.has(part) };
      this.places.set(part, view);
    }
    return view!;
  }
}
