// A convolution of stride s is one of stride 1 over an image whose channels are the s by s phases of each block of
// pixels. For the wide filters that start a network, that form lets Winograd's algorithm save more than the copy costs.
import {
  type Axis,
  add,
  computeOver,
  constantOf,
  type Expr,
  extentsOf,
  floorDiv,
  floorMod,
  guarded,
  int,
  literal,
  lt,
  min,
  mul,
  positionIn,
  type Read,
  read,
  sub,
  substitute,
  type Tensor,
  type Variable,
  variable,
  variablesOf,
} from "@residua/ir-core";
import { Affine } from "../affine.js";
import { estimate } from "../extent.js";
import type { Body, Stage } from "../graph/stage.js";
import { stepsOf } from "../nest/nest.js";

interface Window {
  readonly dim: number;
  readonly line: Axis;
  readonly tap: Axis;
  readonly stride: number;
  /** The taps that are left in each phase. */
  readonly taps: number;
}

const TAPS = { fewest: 3, most: 5 };
const MOST_CHANNELS = 8;
const FEWEST_OUTPUTS = 16;
const FEWEST_STEPS = 16;

const axisOf = (name: string, extent: Expr): Axis => ({ variable: variable(name), extent });

function windowsOf(body: Body, image: Read): Window[] {
  return image.indices.flatMap((index, dim) => {
    const { strides, offset, isRegular } = new Affine((e) => e.kind === "variable" || e.kind === "read").add(index);
    const [line, tap] = [body.axes, body.reduction!.axes].map((axes) =>
      axes.find((axis) => strides.has(axis.variable)),
    );
    if (!line || !tap || !isRegular || strides.size > 2 || constantOf(offset) !== 0) return [];
    const stride = constantOf(strides.get(line.variable)!) ?? 0;
    const taps = Math.ceil((constantOf(tap.extent) ?? 0) / stride);
    const fits = stride > 1 && taps >= TAPS.fewest && taps <= TAPS.most && estimate(line.extent) >= FEWEST_STEPS;
    return fits && constantOf(strides.get(tap.variable)!) === 1 ? [{ dim, line, tap, stride, taps }] : [];
  });
}

/** The stage that regroups `image`, whose dimensions are `outer`, the blocks, and then phases and channels as one. */
function regrouped(image: Read, outer: readonly Axis[], windows: readonly Window[], channel: Axis | undefined): Stage {
  const blocks = windows.map(({ line, taps }) => add(line.extent, taps - 1));
  const inner = [...windows.map(({ stride }) => axisOf("phase", int(stride))), ...(channel ? [channel] : [])];
  const shape = [...extentsOf(outer), ...blocks, int(stepsOf(inner))];
  const tensor = computeOver(
    "phases",
    shape.map(() => variable("i")),
    shape,
    literal("float32", 0),
  );
  // Only the last block of a direction can overhang the image, and what it holds there meets a weight of zero.
  const boxOf = (clamped: number): Body => {
    const steps = blocks.map((extent, i) =>
      i === clamped ? undefined : axisOf("block", i < clamped ? sub(extent, 1) : extent),
    );
    const places = steps.map((axis, i) => axis?.variable ?? sub(blocks[i]!, 1));
    const indices = [...image.indices];
    windows.forEach(({ dim, stride }, i) => {
      const index = add(mul(places[i]!, stride), inner[i]!.variable);
      indices[dim] = i < clamped ? index : min(index, sub(image.tensor.shape[dim]!, 1));
    });
    const joined = positionIn(inner);
    return {
      axes: [...outer, ...steps.filter((axis) => axis !== undefined), ...inner],
      position: [...variablesOf(outer), ...places, joined],
      value: read(image.tensor, indices),
      members: [],
    };
  };
  return { tensor, bodies: [boxOf(2), boxOf(1), boxOf(0)] };
}

/** `stage`, or where it is such a convolution, the stages that compute it from phases. */
export function withPhasesAsChannels(stage: Stage, isKnown: (tensor: Tensor) => boolean): Stage[] {
  const body = stage.bodies.find((own) => own.reduction);
  const { reducer, term, axes = [] } = body?.reduction ?? {};
  if (!body || reducer !== "sum" || term?.kind !== "binary" || term.op !== "mul" || term.type !== "float32")
    return [stage];
  const { a: image, b: weights } = term;
  if (image.kind !== "read" || weights.kind !== "read" || !isKnown(weights.tensor)) return [stage];
  const windows = windowsOf(body, image);
  const [channel, ...more] = axes.filter((axis) => !windows.some(({ tap }) => tap === axis));
  const outer = body.axes.filter((axis) => image.indices.includes(axis.variable));
  const outputs = body.axes.filter((axis) => weights.indices.includes(axis.variable));
  const isPlain =
    windows.length === 2 &&
    more.length === 0 &&
    outputs.length === 1 &&
    outer.length + 3 === body.axes.length &&
    !outer.includes(outputs[0]!) &&
    (!channel || (image.indices.includes(channel.variable) && estimate(channel.extent) <= MOST_CHANNELS)) &&
    image.indices.every(
      (index, dim) =>
        index.kind === "literal" || index.kind === "variable" || windows.some((window) => window.dim === dim),
    ) &&
    weights.indices.every((index) => index.kind === "literal" || index.kind === "variable");
  if (!isPlain || stepsOf(outputs) < FEWEST_OUTPUTS) return [stage];

  const source = regrouped(image, outer, windows, channel);
  const taps = windows.map((window) => axisOf("tap", int(window.taps)));
  const joined = axisOf("channel", source.tensor.shape.at(-1)!);
  const channels = channel?.extent ?? int(1);
  const values = new Map<Variable, Expr>(channel ? [[channel.variable, floorMod(joined.variable, channels)]] : []);
  const phase = floorDiv(joined.variable, channels);
  const phases = [floorDiv(phase, windows[1]!.stride), floorMod(phase, windows[1]!.stride)];
  for (const [i, { tap, stride }] of windows.entries())
    values.set(tap.variable, add(mul(taps[i]!.variable, stride), phases[i]!));
  const weight = windows.reduce(
    (inside, { tap }) => guarded(lt(values.get(tap.variable)!, tap.extent), inside, literal("float32", 0)),
    substitute(weights, values),
  );
  const own = [...outputs, ...taps, joined];
  const variables = variablesOf(own);
  const filters = computeOver("filters", variables, extentsOf(own), weight);
  const places = windows.map(({ line }, i) => add(line.variable, taps[i]!.variable));
  const pixel = read(source.tensor, [...variablesOf(outer), ...places, joined.variable]);
  const reduction = { ...body.reduction!, axes: [...taps, joined], term: mul(pixel, read(filters, variables)) };
  return [source, { ...stage, bodies: stage.bodies.map((other) => (other === body ? { ...body, reduction } : other)) }];
}
