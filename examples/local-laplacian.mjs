// A local Laplacian filter (Aubry and others, "Fast Local Laplacian Filters", 2014), for images of any size.
// It brings out detail without halos at edges. Run this file to filter a test card.
import { fileURLToPath } from "node:url";

const INTENSITIES = 8;

/** Collects the bindings of a Relay function. */
export class Pipeline {
  lines = [];

  bind(value) {
    const name = `%v${this.lines.length}`;
    this.lines.push(`  let ${name} = ${value};`);
    return name;
  }

  /** Repeats the edge of `x`, which has `rank` axes, along one of them. */
  extend(x, rank, axis, before, after) {
    const widths = Array.from({ length: rank }, (_, at) => (at === axis ? `[${before}, ${after}]` : "[0, 0]"));
    return this.bind(`nn.pad(${x}, 0f, pad_width=[${widths.join(", ")}], pad_mode="edge")`);
  }

  /** A program from an image to `result`. */
  text(result) {
    return `def @main(%image: Tensor[(h, w), float32]) {\n${this.lines.join("\n")}\n  ${result}\n}\n`;
  }
}

/** Every `step`th element of an axis, from `start` to below `start + extent`. */
export const window = (x, axis, start, extent, step = 1) =>
  `strided_slice(${x}, begin=[${start}], end=[${extent} + ${start}], strides=[${step}], axes=[${axis}])`;

/** The extent of the image's `h` or `w` at a level of the pyramid. */
const extentAt = (size, level) => `(${size} + ${2 ** level - 1}) / ${2 ** level}`;

/** The last two axes, which are those of the image. */
const imageAxes = (rank) => [
  [rank - 2, "h"],
  [rank - 1, "w"],
];

/** From `level` to the next coarser one, by the filter [1, 3, 3, 1] along each axis. */
function halve(p, fine, rank, level) {
  return imageAxes(rank).reduce((x, [axis, size]) => {
    const wide = p.extend(x, rank, axis, 1, 2);
    const [a, b, c, d] = [0, 1, 2, 3].map((tap) => window(wide, axis, tap, extentAt(size, level), 2));
    return p.bind(`(${a} + 3f * (${b} + ${c}) + ${d}) * 0.125f`);
  }, fine);
}

/** From the next coarser level to `level`, bilinearly. */
function double(p, coarse, rank, level) {
  return imageAxes(rank).reduce((x, [axis, size]) => {
    const wide = p.bind(`repeat(${p.extend(x, rank, axis, 1, 1)}, repeats=2, axis=${axis})`);
    const [a, b, c] = [1, 2, 3].map((tap) => window(wide, axis, tap, extentAt(size, level)));
    return p.bind(`(${a} + 2f * ${b} + ${c}) * 0.25f`);
  }, coarse);
}

/** The filter as Relay text, with a pyramid of `levels`. */
export function localLaplacian(levels) {
  const p = new Pipeline();
  // One Gaussian pyramid of the image, and one of its remapping around each reference intensity.
  const steps = p.bind(`arange(stop=${INTENSITIES}, dtype="float32") / ${INTENSITIES - 1}f`);
  const offset = p.bind(`%image - expand_dims(${steps}, axis=1, num_newaxis=2)`);
  const remapped = [p.bind(`%image + ${offset} * exp(${offset} * ${offset} * -32f)`)];
  const guide = ["%image"];
  for (let level = 0; level < levels - 1; level++) {
    remapped.push(halve(p, remapped[level], 3, level));
    guide.push(halve(p, guide[level], 2, level));
  }

  // From coarse to fine, add the detail of the two intensities nearest to the guide.
  let output;
  for (let level = levels - 1; level >= 0; level--) {
    const details = output
      ? p.bind(`${remapped[level]} - ${double(p, remapped[level + 1], 3, level)}`)
      : remapped[level];
    const position = p.bind(`expand_dims(${guide[level]}, axis=0) * ${INTENSITIES - 1}f`);
    const below = p.bind(`clip(cast(${position}, dtype="int32"), a_min=0, a_max=${INTENSITIES - 2})`);
    const [low, high] = [below, `${below} + 1`].map((at) => p.bind(`gather(${details}, ${at}, axis=0)`));
    const blend = `squeeze(${low} + (${high} - ${low}) * (${position} - cast(${below}, dtype="float32")), axis=[0])`;
    output = p.bind(output ? `${blend} + ${double(p, output, 2, level)}` : blend);
  }
  return p.text(output);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const { compile } = await import("residua");
  const filter = await compile(localLaplacian(20));
  const [height, width] = [480, 640];
  // A step from dark to bright, under a faint ripple.
  const pixel = (_, i) => (i % width < width / 2 ? 0.25 : 0.75) + 0.01 * Math.sin(i % width);
  const card = Float32Array.from({ length: height * width }, pixel);
  const { data } = filter.run([{ dtype: "float32", shape: [height, width], data: card }]);
  const ripple = (image) => (Math.max(...image.slice(100, 140)) - Math.min(...image.slice(100, 140))).toFixed(3);
  console.log(`the ripple grows from ${ripple(card)} to ${ripple(data)}`);
}
