import { isFloat } from "@residua/ir-core";
import { numberOf } from "../graph/known.js";
import type { Value } from "../graph/value.js";
import { type Converter, type Converters, converter } from "../node.js";

/** Applies the Relay reduction `name` over the node's axes. */
type Over = (name: string, x: Value, keepdims?: boolean) => Value;

const reduction = (define: (x: Value, over: Over) => Value): Converter =>
  converter("axes keepdims noop_with_empty_axes", (node) => {
    const [x, named] = [node.input(0), node.numbers("axes", 1) ?? []];
    const all = node.flag("noop_with_empty_axes") ? [] : x.axes();
    const axes = named.length > 0 ? [...new Set(named.map((axis) => x.axis(axis)))] : all;
    return define(x, (name, y, keepdims = node.flag("keepdims", true)) => y.reduce(name, axes, keepdims));
  });

const plain = (name: string) => reduction((x, over) => over(name, x));

function logSumExp(given: Value, over: Over): Value {
  const x = isFloat(given.dtype) ? given : given.cast("float64");
  const shift = (keepdims?: boolean) => {
    const peak = over("max", x, keepdims).op("stop_gradient");
    return peak.where(peak.op("isfinite"), 0);
  };
  return over("sum", x.sub(shift(true)).op("exp"))
    .op("log")
    .add(shift())
    .cast(given.dtype);
}

const placeOfExtreme = (name: string): Converter =>
  converter("axis keepdims select_last_index", (node) => {
    const attrs = {
      axis: [node.int("axis", 0)],
      keepdims: node.flag("keepdims", true),
      select_last_index: node.flag("select_last_index"),
    };
    return node.input(0).op(name, attrs).cast("int64");
  });

const cumulative = (name: string): Converter =>
  converter("exclusive reverse", (node) => {
    const axis = numberOf(node.input(1), "the axis");
    const turned = (x: Value) => (node.flag("reverse") ? x.op("reverse", { axis }) : x);
    return turned(turned(node.input(0)).op(name, { axis, exclusive: node.flag("exclusive") }));
  });

export const REDUCTIONS: Converters = {
  ReduceSum: plain("sum"),
  ReduceProd: plain("prod"),
  ReduceMax: plain("max"),
  ReduceMin: plain("min"),
  ReduceMean: plain("mean"),
  ReduceL1: reduction((x, over) => over("sum", x.abs())),
  ReduceL2: reduction((x, over) => over("sum", x.mul(x)).op("sqrt")),
  ReduceSumSquare: reduction((x, over) => over("sum", x.mul(x))),
  ReduceLogSum: reduction((x, over) => over("sum", x).op("log")),
  ReduceLogSumExp: reduction(logSumExp),
  ArgMax: placeOfExtreme("argmax"),
  ArgMin: placeOfExtreme("argmin"),
  CumSum: cumulative("cumsum"),
  CumProd: cumulative("cumprod"),
};
