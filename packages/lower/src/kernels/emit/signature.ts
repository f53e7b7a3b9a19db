import {
  type Axis,
  children,
  type Expr,
  ExprMap,
  int,
  somePart,
  type Variable,
  variable,
  variablesOf,
} from "@residua/ir-core";
import { partsOf, rewriter } from "../dag.js";
import { divideExactly, staticFactor, times } from "../extent.js";
import { mapReduction } from "../graph/stage.js";
import { type Access, allAxes, expressionsOfNest, type Nest } from "../nest/nest.js";
import { addressOf, advanced } from "./tile.js";

/** A nest that mentions nothing outside itself but its parameters. */
export interface ClosedNest {
  readonly nest: Nest;
  readonly params: readonly Variable[];
  readonly args: readonly Expr[];
  /** Equal for nests that compile to the same code. */
  readonly key: string;
}

/** Numbers the parts of expressions in order of appearance, so that names do not matter. */
class KeyWriter {
  text = "";
  private readonly numbers = new Map<Expr, number>();

  write(e: Expr): void {
    if (e.kind === "literal") {
      this.text += `${e.type === "index" ? "" : e.type}${Object.is(e.value, -0) ? "-0" : e.value} `;
      return;
    }
    const known = this.numbers.get(e);
    if (known !== undefined) {
      this.text += `#${known} `;
      return;
    }
    this.numbers.set(e, this.numbers.size);
    this.text += `${"op" in e ? e.op : e.kind}${"lazy" in e ? e.lazy : ""}${"reducer" in e ? e.reducer : ""}:${e.type}(`;
    if (e.kind === "reduce") for (const axis of e.axes) this.write(axis.variable);
    for (const child of children(e)) this.write(child);
    this.text += ")";
  }

  all(label: string, exprs: Iterable<Expr>): void {
    this.text += `${label}[`;
    for (const e of exprs) this.write(e);
    this.text += "]";
  }
}

function keyOf(nest: Nest, params: readonly Variable[], plan: object): string {
  const key = new KeyWriter();
  key.all("params", params);
  key.all(
    "axes",
    nest.axes.flatMap((axis) => [axis.variable, axis.extent]),
  );
  if (nest.reduction) {
    const { reducer, axes, result } = nest.reduction;
    key.all(reducer, [result, ...axes.flatMap((axis) => [axis.variable, axis.extent])]);
  }
  for (const access of [...nest.reads, nest.output]) {
    const label = `${access.dtype} ${access.guarded} ${access.panelStride}`;
    key.all(label, [access.handle, addressOf(access), access.offset, ...[...access.strides].flat()]);
  }
  key.all(nest.ordering ? "ordered" : "values", expressionsOfNest(nest));
  for (const [name, value] of Object.entries(plan)) {
    if (typeof value === "object") key.all(name, Array.isArray(value) ? value : [value]);
    else key.text += `${name}=${value}`;
  }
  return key.text;
}

/** Makes a parameter of each address, scalar and symbolic extent. The fields of `plan` are numbers, text or axes. */
export function closeNest(open: Nest, plan: object): ClosedNest {
  const params: Variable[] = [];
  const args: Expr[] = [];
  const known = new ExprMap<Variable>();
  const parameter = (arg: Expr): Expr => {
    if (arg.kind === "literal") return arg;
    let param = arg.type === "address" ? undefined : known.get(arg);
    if (!param) {
      param = variable(`${arg.type === "address" ? "a" : "n"}${params.length}`, arg.type);
      if (arg.type !== "address") known.set(arg, param);
      params.push(param);
      args.push(arg);
    }
    return param;
  };
  const own = new Set<Expr>([...variablesOf(allAxes(open)), ...open.reads.map((read) => read.handle)]);
  if (open.reduction) own.add(open.reduction.result);
  for (const part of partsOf(expressionsOfNest(open)).keys()) {
    if (part.kind === "reduce") for (const axis of part.axes) own.add(axis.variable);
  }
  const close = rewriter((e) => {
    const isOutside = e.type === "index" || e.kind === "variable" ? !somePart(e, (part) => own.has(part)) : false;
    return isOutside ? parameter(e) : undefined;
  });
  const closeAxis = (axis: Axis): Axis => {
    if (axis.extent.kind === "literal") return axis;
    const factor = int(staticFactor(axis.extent));
    return { variable: axis.variable, extent: times(parameter(divideExactly(axis.extent, factor)!), factor) };
  };
  const closeAccess = (access: Access): Access => {
    const start = access.guarded ? addressOf(access) : advanced(addressOf(access), access.offset, access);
    return {
      ...access,
      buffer: { kind: "address", address: parameter(start) },
      offset: access.guarded ? parameter(access.offset) : int(0),
      strides: new Map([...access.strides].map(([axis, stride]) => [axis, parameter(stride)])),
    };
  };
  const { reduction, ordering } = open;
  const nest: Nest = {
    output: closeAccess(open.output),
    reads: open.reads.map(closeAccess),
    axes: open.axes.map(closeAxis),
    reduction: reduction && { ...mapReduction(reduction, close), axes: reduction.axes.map(closeAxis) },
    ordering: ordering && { ...ordering, condition: close(ordering.condition) },
    value: close(open.value),
    outputRest: close(open.outputRest),
  };
  return { nest, params, args, key: keyOf(nest, params, plan) };
}
