// An operator that the user defines is a tensor expression, just as a built-in one is, so its shape rule, gradient and
// kernel are derived in the same way. Compiled kernels check no subscript, so each is proved to be in range here.
import { Analyser } from "@residua/arith";
import {
  allOf,
  and,
  at,
  compute as computeTensor,
  constantOf,
  type Expr,
  eq,
  guarded,
  isDType,
  le,
  lt,
  type Tensor as Node,
  printExpr,
  printType,
  type Reducer,
  reduceOver,
  refuse,
  somePart,
  tensorType,
  type Variable,
} from "@residua/ir-core";
import { type Operator, type Require, sameExtent, showShape, simplified } from "@residua/ops";
import { type DType, showValue } from "@residua/runtime";
import { fail } from "../errors.js";
import { type Spec, TensorSpec } from "../trace/forms.js";
import { recording } from "../trace/recording.js";
import type { PerAxis } from "../values/ranks.js";
import type { AnyTensor, TensorOf } from "../values/tensor.js";
import { operandAtom, tensorAt } from "../values/traced-tensor.js";
import type { Loose, Traced } from "../values/trees.js";
import { Element, type ElementType, exprFor, type Index, type Like } from "./element.js";

interface Definition {
  readonly name: string;
  /** Knows the range of each index in scope. */
  readonly analyser: Analyser;
  readonly require: Require;
  isInsideElement: boolean;
}

let underway: Definition | undefined;

const definition = (): Definition => underway ?? fail("this belongs in the function that defines an operator");
const dependsOnlyOnSizes = (e: Expr): boolean =>
  !somePart(e, (part) => part.kind === "variable" || part.kind === "read");

/** `condition` must be provable, or be about sizes alone, in which case each run checks it. */
function demand(condition: Expr, message: string): void {
  const { analyser, name, require } = definition();
  if (analyser.prove(condition)) return;
  const open = analyser.simplify(condition);
  if (open.kind === "literal" || !dependsOnlyOnSizes(open)) fail(`${name}: ${message}`);
  require(open, `${name}: ${message}`);
}

/** A tensor in the definition of an operator: an operand, or one made by `compute`. */
export class Table<D extends DType, R extends number> {
  readonly dtype: D;
  readonly rank: R;
  readonly shape: PerAxis<Index, R>;

  constructor(readonly node: Node) {
    this.dtype = node.dtype as D;
    this.rank = node.shape.length as R;
    this.shape = node.shape.map((extent) => new Element(extent)) as never;
  }

  private place(indices: readonly Like<"index">[]): { subscripts: Expr[]; limits: Expr[] } {
    if (indices.length !== this.rank)
      fail(`expected ${this.rank} indices for the shape ${showShape(this.node.shape)}, got ${indices.length}`);
    const subscripts = indices.map((index) => exprFor(index, "index"));
    return { subscripts, limits: subscripts.map((i, axis) => and(le(0, i), lt(i, this.node.shape[axis]!))) };
  }

  /** The element at indices that are always in range. */
  at(...indices: PerAxis<Like<"index">, R>): Element<D> {
    const { subscripts, limits } = this.place(indices);
    for (const [axis, limit] of limits.entries())
      demand(
        limit,
        `the index ${printExpr(subscripts[axis]!)} may be outside axis ${axis} of the shape ${showShape(this.node.shape)}: use atOr, or clamp it`,
      );
    return new Element(at(this.node, ...subscripts));
  }

  /** The element at `indices`, or `otherwise` where they are out of range. */
  atOr(otherwise: Like<D>, ...indices: PerAxis<Like<"index">, R>): Element<D> {
    const { subscripts, limits } = this.place(indices);
    const inside = definition().analyser.simplify(allOf(limits));
    return new Element(guarded(inside, at(this.node, ...subscripts), exprFor(otherwise, this.dtype)));
  }
}

/** What `element` gives for indices that range over `extents`. */
function over(extents: readonly Expr[], axes: readonly Variable[], element: (...indices: never) => unknown): Expr {
  const now = definition();
  const wasInside = now.isInsideElement;
  now.isInsideElement = true;
  const value = now.analyser.scoped(() => {
    for (const [i, axis] of axes.entries()) now.analyser.bindRange(axis, 0, extents[i]!);
    return element(...(axes.map((axis) => new Element(axis)) as never));
  });
  now.isInsideElement = wasInside;
  if (!(value instanceof Element)) fail(`expected an element, got ${showValue(value)}`);
  return isDType(value.type) ? value.expr : fail("an index is no element of a tensor: convert it with cast");
}

type Indices<S extends readonly unknown[]> = { -readonly [K in keyof S]: Index };

/** The tensor of `shape` whose element at each index is what `element` gives. */
export function compute<const S extends readonly Like<"index">[], D extends DType>(
  shape: S,
  element: (...indices: Indices<S>) => Element<D>,
): Table<D, S["length"]> {
  if (definition().isInsideElement)
    fail("compute cannot stand inside an element: make that tensor first, and read it with at");
  const extents = shape.map((extent) => simplified(exprFor(extent, "index")));
  for (const extent of extents) {
    if (!dependsOnlyOnSizes(extent)) fail("a shape cannot depend on the elements of a tensor");
    demand(le(0, extent), `the extent ${printExpr(extent)} is negative`);
  }
  return new Table(computeTensor(extents, (...axes) => over(extents, axes, element as never), definition().name));
}

type Reduction = <D extends Exclude<ElementType, "index" | "bool">>(
  count: Like<"index">,
  term: (index: Index) => Element<D>,
) => Element<D>;

const reduction =
  (reducer: Reducer): Reduction =>
  (count, term) => {
    const extents = [simplified(exprFor(count, "index"))];
    return new Element(reduceOver(reducer, extents, (...axes) => over(extents, axes, term as never)));
  };

/** Over each index from 0 to below `count`. */
export const sumOver: Reduction = reduction("sum");
export const productOver: Reduction = reduction("prod");
export const maxOver: Reduction = reduction("max");
export const minOver: Reduction = reduction("min");

/** Checks each operand against its spec, in which one name stands for one extent. */
function checkOperands(specs: readonly TensorSpec[], operands: readonly Node[], { name, require }: Definition): void {
  const named = new Map<string, Expr>();
  for (const [i, { type }] of specs.entries()) {
    const { dtype, shape } = operands[i]!;
    const known = [...named].map(([size, extent]) => `${size} is ${printExpr(extent)}`).join(" and ");
    const message = `${name}: expected ${printType(type)} for operand ${i}${known && `, where ${known}`}, got ${printType(tensorType(dtype, shape))}`;
    if (dtype !== type.dtype || shape.length !== type.shape.length) refuse(message);
    for (const [axis, dim] of type.shape.entries()) {
      if (dim === "?") continue;
      if (dim.kind === "size" && !named.has(dim.name)) named.set(dim.name, shape[axis]!);
      const [expected, found] = [dim.kind === "size" ? named.get(dim.name)! : dim, shape[axis]!];
      if (sameExtent(expected, found)) continue;
      if (constantOf(expected) !== undefined && constantOf(found) !== undefined) refuse(message);
      require(eq(expected, found), message);
      definition().analyser.assume(eq(expected, found));
    }
  }
}

type TableFor<S> = Traced<S> extends AnyTensor<infer D, infer R> ? Table<D, R> : never;

/**
 * Defines an operator by the element of its result at each index. `specs` describe the operands. `define` may be
 * called many times, so it must do nothing but give its result.
 */
export function operator<const Specs extends readonly Spec<AnyTensor>[], D extends DType, R extends number>(
  name: string,
  specs: Specs,
  define: (...operands: { -readonly [K in keyof Specs]: TableFor<Specs[K]> }) => Table<D, R>,
): (...operands: { -readonly [K in keyof Specs]: Loose<Traced<Specs[K]>> }) => TensorOf<D, R> {
  if (!/^[A-Za-z]\w*$/.test(name)) fail(`expected a name of letters, digits and underscores, got ${showValue(name)}`);
  const described = specs.map((spec) =>
    spec instanceof TensorSpec ? spec : fail(`${name}: each operand needs the spec of a tensor, such as f32("n")`),
  );
  const defined: Operator = {
    name: `user.${name}`,
    apply(operands, _attrs, require) {
      const outer = underway;
      underway = { name, analyser: new Analyser(), require, isInsideElement: false };
      try {
        checkOperands(described, operands as Node[], underway);
        const result = define(...(operands.map((operand) => new Table(operand as Node)) as never));
        const isComputed = result instanceof Table && result.node.kind === "compute" && !operands.includes(result.node);
        return isComputed ? result.node : refuse(`${name}: the definition must give a tensor that compute made`);
      } finally {
        underway = outer;
      }
    },
  };
  return (...operands) => {
    if (operands.length !== specs.length) fail(`${name}: expected ${specs.length} operands, got ${operands.length}`);
    recording().addOperator(defined);
    const atoms = operands.map((operand, i) => operandAtom(operand, described[i]!.type.dtype));
    return tensorAt(recording().operate(defined.name, atoms, {})) as never;
  };
}
