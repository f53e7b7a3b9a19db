import {
  add,
  allOf,
  ceilDiv,
  constantOf,
  type DType,
  type Expr,
  eq,
  floorDiv,
  floorMod,
  guarded,
  int,
  literal,
  lt,
  mul,
  printExpr,
  refuse,
  sub,
  type Tensor,
} from "@residua/ir-core";
import { dtypeName, integer, list, optional, orElse, positive, symbolic, text } from "../attributes.js";
import { operator } from "../define.js";
import { element, type Index, tabulate } from "../elements.js";
import { agree, agreeShapes, checkedShape, isOne, type Need, type Shape, showShape, simplified } from "../extents.js";
import { numbers, rankFrom } from "../operands.js";
import type { Operator } from "../operator.js";
import type { Margin } from "./joining.js";
import { contract, factorsIn } from "./products.js";
import { inLayout } from "./rearranging.js";
import { reshaped } from "./reshaping.js";
import {
  paddedFor,
  paddedSpatially,
  perAxis,
  reachOf,
  SPATIAL_AXES,
  type Sweep,
  sweepsOver,
  tapPlaces,
  WINDOW_ATTRIBUTES,
  type WindowAttributes,
  windowCount,
} from "./windows.js";

interface Convolution extends WindowAttributes {
  readonly x: Tensor;
  readonly w: Tensor;
  readonly groups: number;
  readonly out_dtype: DType | undefined;
}

type Transposed = Convolution & { readonly output_padding: readonly number[] };

function prepare(args: Convolution, need: Need): { x: Tensor; w: Tensor; sweeps: Sweep[] } {
  const [x, w] = factorsIn(args.out_dtype, args.x, args.w);
  if (w.shape.length !== x.shape.length)
    refuse(`expected weights of rank ${x.shape.length}, got ${showShape(w.shape)}`);
  const first = w.shape[0]!;
  need(
    eq(floorMod(first, args.groups), 0),
    () => `${printExpr(first)} channels do not divide into ${args.groups} groups`,
  );
  return { x, w, sweeps: sweepsOver(x, w.shape.slice(2), args, need) };
}

function needChannels(x: Tensor, w: Tensor, expected: Expr, need: Need): void {
  agree(x.shape[1]!, expected, need, () => {
    const [wanted, got] = [printExpr(expected), printExpr(x.shape[1]!)];
    return `weights of shape ${showShape(w.shape)} take ${wanted} input channels, got ${got}`;
  });
}

/** A tensor of batch, `groups * width` channels and `rest`. The group is an axis of its own wherever both are needed. */
function byGroup(
  name: string,
  [batch, groups, width, ...rest]: Shape,
  need: Need,
  body: (item: Expr, group: Expr, channel: Expr, rest: Index) => Expr,
): Tensor {
  if (isOne(groups!)) return tabulate(name, [batch!, width!, ...rest], ([n, c, ...i]) => body(n!, int(0), c!, i));
  if (isOne(width!)) return tabulate(name, [batch!, groups!, ...rest], ([n, g, ...i]) => body(n!, g!, int(0), i));
  const apart = tabulate(name, [batch!, groups!, width!, ...rest], ([n, g, c, ...i]) => body(n!, g!, c!, i));
  return reshaped(apart, [batch!, mul(groups!, width!), ...apart.shape.slice(3)], need);
}

function convolve(args: Convolution, need: Need): Tensor {
  const { x, w, sweeps } = prepare(args, need);
  const [depth, width] = [w.shape[1]!, floorDiv(w.shape[0]!, args.groups)];
  needChannels(x, w, mul(depth, args.groups), need);
  const source = paddedFor(x, sweeps, literal(x.dtype, 0));
  const shape = [x.shape[0]!, int(args.groups), width, ...sweeps.map((sweep) => windowCount(sweep, need))];
  return byGroup("conv", shape, need, (item, group, channel, window) =>
    contract(w.shape.slice(1), ([input, ...tap]) => [
      element(source, [item, add(mul(group, depth), input!), ...tapPlaces(sweeps, window, tap)]),
      element(w, [add(mul(group, width), channel), input!, ...tap]),
    ]),
  );
}

/**
 * One axis of a transposed convolution. Before cropping, output `q * stride + phase` gets only the taps at
 * `t * stride + phase`, from the inputs at `q - t`: each phase is a plain convolution over the input as it is.
 */
function phasesOf(sweep: Sweep, extra: number) {
  const { extent, stride, dilation, before, after } = sweep;
  const length = simplified(add(sub(add(mul(sub(extent, 1), stride), reachOf(sweep)), add(before, after)), extra));
  // With one phase, a dilation spaces the inputs out. With more, it leaves gaps in the weights.
  const [taps, spacing] = stride === 1 ? [sweep.taps, dilation] : [ceilDiv(reachOf(sweep), stride), 1];
  const [first, end] = [floorDiv(before, stride), ceilDiv(add(before, length), stride)];
  const margin: Margin = [simplified(sub(mul(sub(taps, 1), spacing), first)), simplified(sub(end, extent))];
  return { ...sweep, length, taps, spacing, margin, steps: sub(end, first), wholeTaps: sweep.taps };
}

type Phases = ReturnType<typeof phasesOf>;

/** The weights as input channel, output channel, a phase for each axis, then a tap for each axis, last tap first. */
function weightsByPhase(w: Tensor, axes: readonly Phases[]): Tensor {
  const shape = [w.shape[0]!, w.shape[1]!, ...axes.map(({ stride }) => int(stride)), ...axes.map(({ taps }) => taps)];
  return tabulate("phase_weights", shape, ([input, output, ...rest]) => {
    const conditions: Expr[] = [];
    const tap = axes.map(({ stride, dilation, taps, wholeTaps }, axis) => {
      const place = add(mul(sub(sub(taps, 1), rest[axes.length + axis]!), stride), rest[axis]!);
      const gap = stride === 1 ? 1 : dilation;
      conditions.push(eq(floorMod(place, gap), 0));
      if (constantOf(mul(taps, stride)) !== (constantOf(wholeTaps) ?? -1))
        conditions.push(lt(floorDiv(place, gap), wholeTaps));
      return floorDiv(place, gap);
    });
    return guarded(allOf(conditions), element(w, [input!, output!, ...tap]), 0);
  });
}

function convolveTransposed(args: Transposed, need: Need): Tensor {
  const { x, w, sweeps } = prepare(args, need);
  needChannels(x, w, w.shape[0]!, need);
  const [rank, depth, width] = [sweeps.length, floorDiv(w.shape[0]!, args.groups), w.shape[1]!];
  const extra = perAxis(args.output_padding, rank, "output_padding");
  const axes = sweeps.map((sweep, axis) => phasesOf(sweep, extra[axis]!));
  const shape = checkedShape([x.shape[0]!, mul(width, args.groups), ...axes.map(({ length }) => length)], need);
  const margins = axes.map(({ margin }) => margin);
  const [source, weights] = [paddedSpatially(x, margins, literal(x.dtype, 0)), weightsByPhase(w, axes)];
  const grid = [...axes.map(({ steps }) => steps), ...axes.map(({ stride }) => int(stride))];
  const phases = byGroup(
    "conv_transpose",
    [x.shape[0]!, int(args.groups), width, ...grid],
    need,
    (item, group, channel, place) =>
      contract([depth, ...axes.map(({ taps }) => taps)], ([inner, ...tap]) => {
        const input = add(mul(group, depth), inner!);
        const inputs = axes.map(({ spacing }, axis) => add(place[axis]!, mul(tap[axis]!, spacing)));
        return [
          element(source, [item, input, ...inputs]),
          element(weights, [input, channel, ...place.slice(rank), ...tap]),
        ];
      }),
  );
  return tabulate("interleave", shape, ([item, channel, ...index]) => {
    const places = axes.map(({ before, stride }, axis) => add(index[axis]!, floorMod(before, stride)));
    const steps = places.map((place, axis) => floorDiv(place, axes[axis]!.stride));
    return element(phases, [
      item!,
      channel!,
      ...steps,
      ...places.map((place, axis) => floorMod(place, axes[axis]!.stride)),
    ]);
  });
}

const OPERANDS = { x: rankFrom(numbers, 3), w: rankFrom(numbers, 3) };
const ATTRIBUTES = { ...WINDOW_ATTRIBUTES, groups: orElse(positive, 1), out_dtype: optional(dtypeName) };
const OUTPUT_PADDING = { output_padding: orElse(list(integer), [0]) };
const laidOut = (layout: string) => ({
  ...ATTRIBUTES,
  channels: optional(symbolic),
  kernel_size: optional(list(symbolic)),
  data_layout: orElse(text, layout),
  kernel_layout: optional(text),
  out_layout: optional(text),
});

type Readers = ReturnType<typeof laidOut>;
type LaidOut = Convolution & { [Name in keyof Readers]: ReturnType<Readers[Name]> };

/** Runs `convolution` in its own layouts, and checks the attributes that only restate the weights. */
function inOwnLayouts(
  args: LaidOut,
  layout: string,
  need: Need,
  convolution: (x: Tensor, w: Tensor) => Tensor,
): Tensor {
  const [{ channels, kernel_size, data_layout }, space] = [args, layout.slice(2)];
  const w = inLayout(args.w, args.kernel_layout ?? layout, layout, need);
  if (kernel_size) agreeShapes(perAxis(kernel_size, space.length, "kernel_size"), w.shape.slice(2), need, "the kernel");
  const y = convolution(inLayout(args.x, data_layout, `NC${space}`, need), w);
  if (channels)
    agree(
      channels,
      y.shape[1]!,
      need,
      () => `expected ${printExpr(channels)} channels, got weights ${showShape(w.shape)}`,
    );
  return inLayout(y, `NC${space}`, args.out_layout ?? data_layout, need);
}

/** With a group for each channel, weights may come as (channels, multiplier, ...). */
function withoutMultiplier(x: Tensor, w: Tensor, groups: number, need: Need): Tensor {
  const [channels, multiplier, ...taps] = w.shape;
  if (groups === 1 || constantOf(x.shape[1]!) !== groups || constantOf(channels!) !== groups || isOne(multiplier!))
    return w;
  return reshaped(w, [mul(channels!, multiplier!), int(1), ...taps], need);
}

export const CONVOLUTIONS: readonly Operator[] = [
  operator("nn.conv", OPERANDS, ATTRIBUTES, convolve),
  operator("nn.conv_transpose", OPERANDS, { ...ATTRIBUTES, ...OUTPUT_PADDING }, convolveTransposed),
  ...SPATIAL_AXES.flatMap((space) => [
    operator(`nn.conv${space.length}d`, OPERANDS, laidOut(`NC${space}`), (args, need) =>
      inOwnLayouts(args, `OI${space}`, need, (x, w) =>
        convolve({ ...args, x, w: withoutMultiplier(x, w, args.groups, need) }, need),
      ),
    ),
    operator(
      `nn.conv${space.length}d_transpose`,
      OPERANDS,
      { ...laidOut(`NC${space}`), ...OUTPUT_PADDING },
      (args, need) => inOwnLayouts(args, `IO${space}`, need, (x, w) => convolveTransposed({ ...args, x, w }, need)),
    ),
  ]),
];
