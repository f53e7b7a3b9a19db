import {
  type Axis,
  add,
  constantOf,
  type DType,
  type Expr,
  int,
  mul,
  type Placeholder,
  type Tensor,
  type Variable,
} from "@residua/ir-core";
import { partsOf } from "../dag.js";
import { estimate, estimateCount } from "../extent.js";
import type { Ordering, Reduction } from "../graph/stage.js";
import type { Allocation } from "../region.js";

/** Memory that the host provides, laid out as one dense tensor. */
export interface Owned {
  readonly kind: "allocation";
  readonly address: Expr;
  readonly allocation: Allocation;
  readonly dtype: DType;
  readonly shape: readonly Expr[];
  readonly strides: readonly Expr[];
}

export type Buffer =
  | Owned
  | { readonly kind: "input"; readonly address: Expr; readonly input: Placeholder }
  /** Elements known before the run, which have no address until a schedule has chosen their order. */
  | { readonly kind: "constant"; readonly tensor: Tensor }
  /** Memory whose lifetime is not the host's concern. */
  | { readonly kind: "address"; readonly address: Expr };

/** Where the elements of a tensor lie. Offsets and strides count elements. */
export interface View {
  readonly buffer: Buffer;
  readonly offset: Expr;
  readonly strides: readonly Expr[];
  /** Where the tensor is part of a larger one, the subscripts of its first element there. */
  readonly corner?: readonly Expr[] | undefined;
  /** Whether about half of the elements are likely to be zero. */
  readonly rectified?: boolean | undefined;
}

/** The affine part of a load or store. In a nest, `load(dtype, handle, rest)` is `rest` elements past it. */
export interface Access {
  readonly handle: Variable;
  readonly buffer: Buffer;
  readonly dtype: DType;
  readonly offset: Expr;
  readonly strides: ReadonlyMap<Variable, Expr>;
  /** The same place as subscripts of the buffer's own tensor, until axes are joined. */
  readonly subscripts?: readonly Expr[] | undefined;
  /** Whether `rest` is always 0. */
  readonly regular: boolean;
  /** Under a guard, the affine part may point outside the buffer. */
  readonly guarded: boolean;
  /** Whether the reduction's term makes it. */
  readonly inTerm: boolean;
  readonly rectified?: boolean | undefined;
  /** Set on a packed constant: the distance between blocks of the vector axis, each of which is dense. */
  readonly panelStride?: number | undefined;
}

/** A loop nest over flat memory, before any choice of tiles. */
export interface Nest {
  /** Outermost first. */
  readonly axes: readonly Axis[];
  readonly value: Expr;
  readonly reduction?: Reduction | undefined;
  readonly ordering?: Ordering | undefined;
  readonly reads: readonly Access[];
  readonly output: Access;
  readonly outputRest: Expr;
}

export const strideOf = (access: Access, axis: Variable): Expr => access.strides.get(axis) ?? int(0);
/** How many elements `access` moves between its start and `point`. */
export const distanceTo = (access: Access, point: Iterable<readonly [Variable, Expr]>): Expr =>
  [...point].reduce<Expr>((sum, [axis, at]) => add(sum, mul(at, strideOf(access, axis))), int(0));
export const isUnitStride = (access: Access, axis: Variable): boolean => constantOf(strideOf(access, axis)) === 1;

type Expressions = Pick<Nest, "value" | "reduction" | "ordering"> & { readonly outputRest?: Expr };

export function expressionsOfNest({ value, reduction, ordering, outputRest }: Expressions): Expr[] {
  const { axis, from, to } = reduction?.limits ?? {};
  return [value, reduction?.term, axis, from, to, ordering?.condition, outputRest].filter((e) => e !== undefined);
}

/** The axes that are used other than through the affine part of an access. */
export function pinnedAxes(nest: Expressions): Set<Expr> {
  return new Set(
    [...partsOf(expressionsOfNest(nest)).keys()].filter((e) => e.kind === "variable" && e.type === "index"),
  );
}

export const allAxes = (nest: Pick<Nest, "axes" | "reduction">): Axis[] => [
  ...nest.axes,
  ...(nest.reduction?.axes ?? []),
];

/** 1 where `variable` is none of `axes`. */
export const extentAlong = (axes: readonly Axis[], variable: Variable | undefined): Expr =>
  axes.find((axis) => axis.variable === variable)?.extent ?? int(1);

export const stepsOf = (axes: readonly Axis[]): number =>
  axes.reduce((steps, axis) => steps * estimate(axis.extent), 1);

/** About how many elements `access` reaches, counting one twice where windows overlap. */
export const footprint = (access: Access, axes: readonly Axis[]): number =>
  stepsOf(axes.filter((axis) => access.strides.has(axis.variable)));

/** The two factors of a nest that sums a product of plain loads. */
export function factorsOf({ reduction, reads }: Pick<Nest, "reduction" | "reads">): [Access, Access] | undefined {
  const term = reduction?.term;
  if (reduction?.reducer !== "sum" || term?.kind !== "binary" || term.op !== "mul") return undefined;
  const [a, b] = [term.a, term.b].map((e) => reads.find((read) => e.kind === "load" && e.buffer === read.handle));
  return a?.regular && b?.regular && a !== b ? [a, b] : undefined;
}

/** Whether `access` reads a constant that can be stored in whatever order a schedule wants, without growing much. */
export function isPackable(access: Access, axes: readonly Axis[]): boolean {
  const { buffer } = access;
  if (buffer.kind !== "constant" || !access.regular || access.guarded || access.offset.kind !== "literal") return false;
  const own = axes.filter((axis) => access.strides.has(axis.variable));
  return (
    own.every((axis) => axis.extent.kind === "literal" && strideOf(access, axis.variable).kind === "literal") &&
    stepsOf(own) <= 2 * estimateCount(buffer.tensor.shape)
  );
}

/** The factors of a product, with a constant one last. */
export function dataAndWeights(nest: Nest): [data: Access, weights: Access] | undefined {
  const factors = factorsOf(nest);
  return factors && (isPackable(factors[1], allAxes(nest)) ? factors : [factors[1], factors[0]]);
}
