// Settles the layout of a body's result and the axis of its vectors together. Where a reader or a neighbour has already
// fixed the layout, the vectors adapt. Where they cannot, a factor is copied into another order before the nest, or the
// result is copied after it.
import {
  type Axis,
  constantOf,
  type DType,
  extentsOf,
  int,
  load,
  mentions,
  type Target,
  type Tensor,
  type Variable,
  variable,
  variablesOf,
} from "@residua/ir-core";
import { estimate } from "../extent.js";
import type { Body } from "../graph/stage.js";
import { type Orientation, orient, slides } from "../schedule/orient.js";
import { allocate, type Storage } from "../storage.js";
import { flatten, writeTo } from "./flatten.js";
import { type Access, allAxes, factorsOf, isUnitStride, type Nest, strideOf, type View } from "./nest.js";
import { stepsInData } from "./padding.js";
import { inPanels } from "./panels.js";
import { peelEnds } from "./peel.js";
import { splitAxes } from "./split-axes.js";

/** A nest that knows where it reads and writes, and which way its vectors lie. */
export interface PlacedNest {
  readonly nest: Nest;
  readonly orientation: Orientation;
  readonly members: readonly Tensor[];
}

/** A dense temporary over `axes`, with `innermost` last. */
function temporary(like: Access, axes: readonly Axis[], innermost: Variable): Access {
  const buffer = allocate(
    like.dtype,
    extentsOf(axes),
    axes.findIndex((axis) => axis.variable === innermost),
  );
  return {
    ...like,
    buffer,
    subscripts: variablesOf(axes),
    offset: int(0),
    strides: new Map(axes.map((axis, i) => [axis.variable, buffer.strides[i]!])),
    regular: true,
  };
}

function copying(from: Access, to: Access, axes: readonly Axis[], members: readonly Tensor[]): PlacedNest {
  const read = { ...from, handle: variable("from", "address"), inTerm: false };
  const vectorAxis = axes.find((axis) => isUnitStride(to, axis.variable))?.variable;
  const value = load(from.dtype, read.handle, int(0));
  const nest = { axes, value, reads: [read], output: { ...to, inTerm: false }, outputRest: int(0) };
  return { nest, orientation: { template: "elementwise", vectorAxis }, members };
}

const unitAxisOf = (nest: Nest): Variable | undefined =>
  nest.axes.find((axis) => isUnitStride(nest.output, axis.variable))?.variable;

/** The nests that run one body of a stage: its own, and the transpositions that it needs before and after. */
export function placeBody(original: Body, tensor: Tensor, storage: Storage, target: Target): PlacedNest[] {
  const body = splitAxes(original);
  const { members } = body;
  const dtype: DType = tensor.dtype;
  const computation = flatten(body, (source) => storage.locate(source));
  const settled =
    storage.settled(tensor) ??
    storage.settledLikeCompanion(tensor) ??
    (body.reduction ? undefined : storage.settledForReaders(tensor));
  const fixed = settled && unitAxisOf(writeTo(computation, settled, dtype));
  const orientation = orient(
    computation,
    body.reduction?.term.kind === "binary" ? (body.reduction.term.type as DType) : dtype,
    fixed,
    target,
    storage.hasGaps(tensor, original),
  );
  const { innermost, transposed, vectorAxis } = orientation;
  const dim = body.position.findIndex((index) => mentions(index, innermost));
  let nest = writeTo(computation, settled ?? storage.settle(tensor, dim < 0 ? tensor.shape.length - 1 : dim), dtype);
  const peeled = innermost && peelEnds(body, innermost);
  if (peeled) return peeled.flatMap((part) => placeBody(part, tensor, storage, target));

  const isConstant = (source: Tensor) => (storage.locate(source) as Partial<View>).buffer?.kind === "constant";
  const limits = body.reduction && stepsInData(body, storage.padded, isConstant);
  if (limits) nest = { ...nest, reduction: { ...nest.reduction!, limits } };

  const before: PlacedNest[] = [];
  const mayPack =
    orientation.template === "contraction" &&
    !slides(factorsOf(nest)!.find((factor) => factor.strides.has(vectorAxis!))!, nest);
  const panels = mayPack ? inPanels(nest, vectorAxis!, target) : undefined;
  nest = panels?.nest ?? nest;
  const moved = panels?.factor ?? transposed;
  if (moved) {
    const isSummed = (axis: Axis) => Number(panels !== undefined && nest.reduction!.axes.includes(axis));
    const distance = (axis: Axis) => estimate(strideOf(moved, axis.variable));
    const own = allAxes(nest).filter((axis) => moved.strides.has(axis.variable));
    const axes = own.sort((a, b) => isSummed(a) - isSummed(b) || distance(b) - distance(a));
    const copy = temporary(moved, axes, vectorAxis!);
    before.push(copying(moved, copy, axes, members));
    nest = { ...nest, reads: nest.reads.map((read) => (read === moved ? copy : read)) };
  }

  const along = nest.axes.find((axis) => axis.variable === vectorAxis);
  const isScattered = along && !isUnitStride(nest.output, along.variable) && (constantOf(along.extent) ?? 4) >= 4;
  if (!isScattered) return [...before, { nest, orientation, members }];
  if (!nest.reduction) return [...before, { nest, orientation: { ...orientation, vectorAxis: undefined }, members }];
  const result = temporary(nest.output, nest.axes, along.variable);
  return [
    ...before,
    { nest: { ...nest, output: result }, orientation, members },
    copying(result, nest.output, nest.axes, members),
  ];
}
