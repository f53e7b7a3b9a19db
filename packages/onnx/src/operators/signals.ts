import { add, type Expr, floorDiv, mul, refuse, sub } from "@residua/ir-core";
import { sameExtent } from "@residua/ops";
import { elementTypeOf } from "../file/element-types.js";
import { integerOf, numberOf, staticExtent } from "../graph/known.js";
import { stack, type Value } from "../graph/value.js";
import { type Converter, type Converters, converter, type Node } from "../node.js";
import { castTo } from "./casts.js";
import { type Complex, conjugate, mapParts, transform } from "./fourier.js";

function complexOf(x: Value): Complex {
  const parts = staticExtent(x, -1, "whether the signal is complex");
  if (parts !== 1 && parts !== 2) refuse(`expected a last axis of extent 1 or 2, got ${parts}`);
  return { re: x.at(-1, 0), im: parts === 2 ? x.at(-1, 1) : undefined };
}

const tensorOf = ({ re, im }: Complex) => stack(im ? [re, im] : [re], -1);
const oneSide = (length: Expr) => add(floorDiv(length, 2), 1);

/** Cut, or padded with zeros, along the last axis. */
const fitted = (x: Complex, length: Expr) =>
  mapParts(x, (part) => (sameExtent(part.extent(-1), length) ? part : part.pad(-1, 0, sub(length, part.extent(-1)))));

/** The whole spectrum of a real signal, from its first half. */
function mirrored(half: Complex, length: Expr): Complex {
  const places = half.re.graph.arange(length, "int32");
  const sources = places.min(places.from(length));
  const { re, im } = mapParts(half, (part) => part.take(-1, sources));
  return { re, im: im?.where(sources.eq(places), im.op("negative")) };
}

function fourier(node: Node): Value {
  const [x, isInverse, isOneSided] = [node.input(0), node.flag("inverse"), node.flag("onesided")];
  const axis = x.axis(
    node.optional(2) ? numberOf(node.input(2), "the axis") : node.int("axis", node.opset < 20 ? 1 : -2),
  );
  const signal = mapParts(complexOf(x), (part) => part.moveAxis(axis, -1));
  const natural = isInverse && isOneSided ? mul(sub(x.extent(axis), 1), 2) : x.extent(axis);
  const length = node.optional(1) ? integerOf(node.input(1), "dft_length") : natural;
  const restored = (y: Complex) => tensorOf(mapParts(y, (part) => part.moveAxis(-1, axis)));
  if (!isInverse) return restored(transform(fitted(signal, length), isOneSided ? oneSide(length) : length));
  const spectrum = isOneSided ? mirrored(fitted(signal, oneSide(length)), length) : fitted(signal, length);
  const y = mapParts(conjugate(transform(conjugate(spectrum))), (part) => part.div(length));
  return restored(isOneSided ? { re: y.re } : y);
}

function shortTimeFourier(node: Node): Value {
  const [given, hop, window] = [node.input(0), integerOf(node.input(1), "frame_step"), node.optional(2)];
  const signal = given.rank === 2 ? { re: given } : complexOf(given.withRank(3, "the signal"));
  const length = node.optional(3) ? integerOf(node.input(3), "frame_length") : (window?.extent(0) ?? given.extent(1));
  const starts = node.graph.arange(add(floorDiv(sub(given.extent(1), length), hop), 1), "int32").mul(hop);
  const places = starts.unsqueeze(1).add(node.graph.arange(length, "int32"));
  const frames = mapParts(signal, (part) => part.take(1, places).mul(window ?? 1));
  return tensorOf(transform(frames, node.flag("onesided", true) ? oneSide(length) : length));
}

const inOutputType = (node: Node, y: Value) => castTo(y, node.elementType("output_datatype", elementTypeOf("float32")));

const cosineWindow = (mean: number, ...harmonics: number[]): Converter =>
  converter("output_datatype periodic", (node) => {
    const length = integerOf(node.input(0), "the size");
    const angles = node.graph
      .arange(length, "float64")
      .mul(2 * Math.PI)
      .div(node.flag("periodic", true) ? length : sub(length, 1));
    return inOutputType(
      node,
      harmonics.reduce(
        (sum, size, i) =>
          sum.add(
            angles
              .mul(i + 1)
              .op("cos")
              .mul(size),
          ),
        angles.lift(mean),
      ),
    );
  });

function melWeights(node: Node): Value {
  const [bands, length] = [integerOf(node.input(0), "num_mel_bins"), integerOf(node.input(1), "dft_length")];
  const real = (position: number) => node.input(position).scalar().cast("float64");
  // The constant factor of the mel scale cancels.
  const [low, high] = [real(3).div(700).op("log1p"), real(4).div(700).op("log1p")];
  const mels = node.graph
    .arange(add(bands, 2), "float64")
    .mul(high.sub(low).div(add(bands, 2)))
    .add(low);
  const edges = mels.op("expm1").mul(700).mul(add(length, 1)).div(real(2)).op("floor");
  const [left, centre, right] = [edges.part(0, 0, bands), edges.part(0, 1, bands), edges.part(0, 2, bands)];
  const bins = node.graph.arange(oneSide(length), "float64").unsqueeze(1);
  const slope = bins
    .sub(left)
    .div(centre.sub(left).max(1))
    .where(bins.lt(centre), right.sub(bins).div(right.sub(centre).max(1)));
  return inOutputType(node, bins.lift(1).where(bins.eq(centre), slope.max(0)));
}

export const SIGNALS: Converters = {
  DFT: converter("axis inverse onesided", fourier),
  STFT: converter("onesided", shortTimeFourier),
  HannWindow: cosineWindow(0.5, -0.5),
  HammingWindow: cosineWindow(25 / 46, -21 / 46),
  BlackmanWindow: cosineWindow(0.42, -0.5, 0.08),
  MelWeightMatrix: converter("output_datatype", melWeights),
};
