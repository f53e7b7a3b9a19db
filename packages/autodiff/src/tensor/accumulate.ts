import {
  type Axis,
  type Compute,
  constantOf,
  type Expr,
  eq,
  exprsEqual,
  freshAxes,
  instantiate,
  int,
  isFloorDivision,
  literal,
  positionIn,
  read,
  refuse,
  renameAxes,
  scatter,
  somePart,
  substitute,
  type Tensor,
  type Variable,
} from "@residua/ir-core";
import { sameExtent } from "@residua/ops";
import {
  analyserOver,
  conditionOf,
  hasReduction,
  isBox,
  isIndexOnly,
  isUnit,
  isZero,
  sumOver,
  tabulate,
  underGuards,
} from "../graph/scope.js";
import { asBox } from "../zeros/domain.js";
import { gather } from "../zeros/eliminate.js";
import { elementOf } from "../zeros/inline.js";
import type { Contribution } from "./contributions.js";
import { joinTerms } from "./join.js";
import { withoutRaggedAxes } from "./ragged.js";

/** The common case needs no solver: each subscript is a whole axis, and the axes that are left over are summed. */
function gatherPlainly(name: string, shape: readonly Expr[], part: Contribution): Compute | undefined {
  if (part.guards.length > 0 || !isBox(part.axes)) return undefined;
  const outer = freshAxes(shape, "j");
  const values = new Map<Variable, Expr>();
  for (const [i, index] of part.indices.entries()) {
    if (isUnit(shape[i]!) && constantOf(index) === 0) continue;
    const axis = part.axes.find(({ variable }) => variable === index);
    if (!axis || values.has(axis.variable) || !sameExtent(axis.extent, shape[i]!)) return undefined;
    values.set(axis.variable, outer[i]!.variable);
  }
  for (const { variable, extent } of part.axes) if (isUnit(extent)) values.set(variable, int(0));
  const summed = part.axes.filter(({ variable }) => !values.has(variable));
  return tabulate(name, outer, instantiate(sumOver(summed, part.value), values));
}

/** That `part` adds to the current point of `outer`. The digits of one number, as a reshape has, make one equation. */
function landsOn(outer: readonly Axis[], { axes, indices }: Contribution): Expr[] {
  const equations = indices.map((index, i) => eq(index, outer[i]!.variable));
  const digits = [...indices.keys()].filter((i) => somePart(indices[i]!, isFloorDivision));
  if (digits.length < 2) return equations;
  const position = positionIn(digits.map((i) => outer[i]!));
  const values = new Map(digits.map((i) => [outer[i]!.variable, indices[i]!]));
  const number = analyserOver(axes).normalise(substitute(position, values));
  if (somePart(number, isFloorDivision)) return equations;
  return [...equations.filter((_, i) => !digits.includes(i)), eq(number, position)];
}

/** The adjoint that `part` makes, computed element by element, unless its subscripts cannot be inverted. */
function asGather(name: string, shape: readonly Expr[], part: Contribution): Compute | undefined {
  if (part.indices.some((index) => somePart(index, (e) => e.kind === "read"))) return undefined;
  const plain = gatherPlainly(name, shape, part);
  if (plain) return plain;
  const outer = freshAxes(shape, "j");
  const conditions = [...landsOn(outer, part), ...part.guards.filter(isIndexOnly)];
  const term = underGuards(
    part.guards.filter((guard) => !isIndexOnly(guard)),
    part.value,
  );
  const { tensor, searches } = gather(name, outer, { axes: part.axes, conditions }, term);
  return searches ? undefined : tensor;
}

function scatterOnto(base: Tensor, name: string, part: Contribution): Tensor {
  const values = new Map<Variable, Expr>();
  const box =
    asBox({ axes: part.axes, conditions: part.guards }, analyserOver([])) ??
    refuse("grad cannot bound a reduction whose extent is so irregular a function of the axes around it");
  const axes = renameAxes(box.axes, values);
  const renamed = (e: Expr) => instantiate(e, values);
  const [condition, indices, value] = [
    renamed(conditionOf(box.conditions)),
    part.indices.map(renamed),
    renamed(part.value),
  ];
  return scatter(base, { combine: "sum", axes, condition, indices, value }, name);
}

/** A tensor that only copies another is that other. */
function withoutCopy(tensor: Compute): Tensor {
  const { body, axes, shape } = tensor;
  if (body.kind !== "read" || !exprsEqual(body.tensor.shape, shape)) return tensor;
  return body.indices.every((index, i) => index === axes[i] || isUnit(shape[i]!)) ? body.tensor : tensor;
}

function sumOf(name: string, target: Tensor, terms: readonly Tensor[]): Tensor {
  const [only] = terms;
  if (only && terms.length === 1) return only.kind === "compute" ? withoutCopy(only) : only;
  const axes = freshAxes(target.shape, "i");
  const index = axes.map(({ variable, extent }) => (isUnit(extent) ? int(0) : variable));
  const element = (term: Tensor) =>
    term.kind === "compute" && term.name === name && !hasReduction(term.body)
      ? elementOf(term, index)
      : read(term, index);
  return tabulate(name, axes, joinTerms(terms.map(element), axes) ?? literal(target.dtype, 0));
}

/**
 * The adjoint of `target`: the sum of `whole` tensors and of `parts`. The adjoint of a read is a scatter, which costs
 * what the read did. Zero elimination turns it into a gather where it can, which can be fused and run in parallel.
 */
export function accumulate(
  target: Tensor,
  whole: readonly Tensor[],
  parts: readonly Contribution[],
  zeroElimination: boolean,
): Tensor | undefined {
  const name = `d_${target.name}`;
  const terms = [...whole];
  const scattered: Contribution[] = [];
  for (const part of parts.map(withoutRaggedAxes)) {
    const gathered = zeroElimination ? asGather(name, target.shape, part) : undefined;
    if (!gathered) scattered.push(part);
    else if (!isZero(gathered.body)) terms.push(gathered);
  }
  if (terms.length + scattered.length === 0) return undefined;
  return scattered.reduce((base, part) => scatterOnto(base, name, part), sumOf(name, target, terms));
}
