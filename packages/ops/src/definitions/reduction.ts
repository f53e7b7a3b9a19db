import {
  add,
  arithmeticType,
  cast,
  div,
  type Expr,
  eq,
  guarded,
  int,
  isFloat,
  lt,
  mul,
  ne,
  or,
  productOf,
  type Reducer,
  rowMajorPosition,
  type Scan,
  scan,
  select,
  sub,
  type Tensor,
} from "@residua/ir-core";
import { dtypeName, flag, integer, list, optional, orElse } from "../attributes.js";
import { operator } from "../define.js";
import { constantIn, converted, element, fold, type Index, mapElements, stretched, tabulate } from "../elements.js";
import { axesOf, axisIn, checkStretch, distinctAxes, isOne, type Need, type Shape, sameExtent } from "../extents.js";
import { booleans, commonDType, numbers, type OperandReader, tensor } from "../operands.js";
import type { Operator } from "../operator.js";
import { flattened } from "./reshaping.js";

/** A shape whose axes are divided into those that a reduction runs over and those that stay. */
export class Reduction {
  readonly extents: Shape;
  readonly count: Expr;

  constructor(
    private readonly shape: Shape,
    private readonly axes: readonly number[],
    private readonly keepsAxes: boolean = false,
  ) {
    this.extents = shape.filter((_, axis) => axes.includes(axis));
    this.count = productOf(this.extents);
  }

  /** The index of the result that the element at `index` goes to. */
  groupOf(index: Index, reduced: Expr = int(0)): Index {
    return index.flatMap((i, axis) => (this.axes.includes(axis) ? (this.keepsAxes ? [reduced] : []) : [i]));
  }

  /** `term` gets an index of the whole shape, and its part along the reduced axes. */
  apply(reducer: Reducer, term: (index: Index, reduced: Index) => Expr): Tensor {
    return tabulate(reducer, this.groupOf(this.shape, int(1)), (group) =>
      fold(reducer, this.extents, (reduced) => {
        let taken = 0;
        const index = axesOf(this.shape).map((axis) =>
          this.axes.includes(axis) ? reduced[taken++]! : group[this.keepsAxes ? axis : axis - taken]!,
        );
        return term(index, reduced);
      }),
    );
  }

  average(term: (index: Index) => Expr, count: Expr = this.count): Tensor {
    let type!: Tensor["dtype"];
    const total = this.apply("sum", (index) => {
      const value = term(index);
      type = value.type as typeof type;
      return cast(arithmeticType(type), value);
    });
    return mapElements("mean", total, (value) => cast(type, div(value, cast(value.type, count))));
  }
}

const AXES = { axis: orElse(list(integer), []), keepdims: orElse(flag, false), exclude: orElse(flag, false) };

function reductionOver(args: { x: Tensor; axis: readonly number[]; keepdims: boolean; exclude: boolean }): Reduction {
  const { shape } = args.x;
  const named = distinctAxes(shape.length, args.axis);
  const axes = axesOf(shape).filter((axis) => named.length === 0 || named.includes(axis) !== args.exclude);
  return new Reduction(shape, axes, args.keepdims);
}

const reducing = (name: string, x: OperandReader<Tensor>, reducer: Reducer) =>
  operator(name, { x }, AXES, (args) => reductionOver(args).apply(reducer, (index) => element(args.x, index)));

/** Whether `value` is the extreme `peak` of its group. A group with a NaN has NaN as its peak. */
export const isPeak = (value: Expr, peak: Expr): Expr =>
  isFloat(value.type) ? or(eq(value, peak), ne(value, value)) : eq(value, peak);

const placeOfExtreme = (name: string, reducer: Reducer) =>
  operator(name, { x: tensor }, { ...AXES, select_last_index: orElse(flag, false) }, (args, need) => {
    const [{ x, select_last_index: last }, over] = [args, reductionOver(args)];
    need(lt(0, over.count), () => "an axis to search is empty");
    const peak = over.apply(reducer, (index) => element(x, index));
    return over.apply(last ? "max" : "min", (index, reduced) => {
      const found = isPeak(element(x, index), element(peak, over.groupOf(index)));
      return select(found, cast("int32", rowMajorPosition(over.extents, reduced)), last ? 0 : 2 ** 31 - 1);
    });
  });

const cumulative = (name: string, reducer: Scan["reducer"]) =>
  operator(
    name,
    { x: tensor },
    { axis: optional(integer), dtype: optional(dtypeName), exclusive: orElse(flag, false) },
    (args, need) => {
      const x = numbers(converted(args.axis === undefined ? flattened(args.x, need) : args.x, args.dtype), "x");
      const axis = axisIn(x.shape.length, args.axis ?? 0);
      const running = scan(x, axis, reducer, name);
      if (!args.exclusive) return running;
      const empty = constantIn(x.dtype, reducer === "sum" ? 0 : 1);
      return tabulate(name, x.shape, (index) =>
        guarded(lt(0, index[axis]!), element(running, index.with(axis, sub(index[axis]!, 1))), empty),
      );
    },
  );

function collapseSum(x: Tensor, shape: Shape, need: Need): Tensor {
  checkStretch(shape, x.shape, need);
  const skipped = x.shape.length - shape.length;
  // An extent that may turn out to be 1 sums either the whole axis or one element of it.
  const lengths = x.shape.map((extent, axis) => {
    const target = shape[axis - skipped] ?? int(1);
    return sameExtent(extent, target) ? int(1) : isOne(target) ? extent : select(eq(target, 1), extent, 1);
  });
  return tabulate("collapse", shape, (index) =>
    fold("sum", lengths, (steps) =>
      element(
        x,
        steps.map((step, axis) => add(index[axis - skipped] ?? 0, step)),
      ),
    ),
  );
}

export const squared = (value: Expr): Expr => mul(value, value);

export const REDUCTIONS: readonly Operator[] = [
  reducing("sum", numbers, "sum"),
  reducing("prod", numbers, "prod"),
  reducing("max", tensor, "max"),
  reducing("min", tensor, "min"),
  reducing("any", booleans, "max"),
  reducing("all", booleans, "min"),
  operator("mean", { x: numbers }, AXES, (args) => reductionOver(args).average((index) => element(args.x, index))),
  operator("variance", { x: numbers, mean: numbers }, { ...AXES, unbiased: orElse(flag, false) }, (args, need) => {
    const [{ x, mean }, over] = [args, reductionOver(args)];
    commonDType([x, mean]);
    checkStretch(mean.shape, x.shape, need);
    const deviation = (index: Index) => squared(sub(element(x, index), stretched(mean, x.shape, index)));
    return over.average(deviation, sub(over.count, args.unbiased ? 1 : 0));
  }),
  placeOfExtreme("argmax", "max"),
  placeOfExtreme("argmin", "min"),
  cumulative("cumsum", "sum"),
  cumulative("cumprod", "prod"),
  operator("collapse_sum_like", { x: numbers, like: tensor }, {}, ({ x, like }, need) =>
    collapseSum(x, like.shape, need),
  ),
];
