import { ResiduaError, type Tensor, type TypeSignature } from "residua";
import { printTypeSignature } from "residua/formats";
import { pictureLayout } from "../picture-layout.js";

const OPEN_SIDE = 256;
const LONGEST_SIDE = 4096;

/** A sunset over hills, in the unit square. Drawing it costs less to download than a photograph. */
function drawScene(context: OffscreenCanvasRenderingContext2D): void {
  const sky = context.createLinearGradient(0, 0, 0, 0.7);
  for (const [i, colour] of ["#27306e", "#a8508a", "#ffb066"].entries()) sky.addColorStop(i / 2, colour);
  context.fillStyle = sky;
  context.fillRect(0, 0, 1, 1);
  const fill = (colour: string, path: string) => {
    context.fillStyle = colour;
    context.fill(new Path2D(path));
  };
  fill("#fff1b8", "M.52 .36 a.15 .15 0 1 0 .3 0 a.15 .15 0 1 0 -.3 0");
  fill("#6a3f78", "M0 .62 L.2 .36 L.34 .52 L.44 .44 L.66 .68 L.86 .52 L1 .64 V1 H0");
  fill("#1f6f78", "M0 .78 C.25 .6 .5 .86 1 .7 V1 H0");
  fill("#0f3b46", "M0 .92 C.3 .96 .6 .78 1 .88 V1 H0");
  fill("#0a2530", "M.16 .58 L.23 .74 H.19 L.26 .88 H.175 V.95 H.145 V.88 H.06 L.13 .74 H.09");
}

/** `image`, or the built-in scene, stretched to fit `type`. Floats lie in [0, 1]. */
export function pictureTensor(type: TypeSignature, image?: ImageBitmap): Tensor {
  const declared = type.kind === "tensor" ? type.shape : [];
  const shape = declared.map((extent, axis) =>
    typeof extent === "number" ? extent : declared.length - axis > 3 ? 1 : OPEN_SIDE,
  );
  const layout = pictureLayout(shape);
  if (type.kind !== "tensor" || !layout || Math.max(layout.width, layout.height) > LONGEST_SIDE)
    throw new ResiduaError(
      `a picture is (H, W), (H, W, 3) or (3, H, W), with sides up to ${LONGEST_SIDE}, but this is ${printTypeSignature(type)}`,
    );
  const { width, height, channels, indexOf } = layout;
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true })!;
  context.scale(width, height);
  if (image) context.drawImage(image, 0, 0, 1, 1);
  else drawScene(context);
  const rgba = context.getImageData(0, 0, width, height).data;
  const data = new Float32Array(width * height * channels);
  const full = type.dtype.includes("float") ? 255 : 1;
  for (let pixel = 0; pixel < width * height; pixel++) {
    const [red, green, blue] = [rgba[4 * pixel]!, rgba[4 * pixel + 1]!, rgba[4 * pixel + 2]!];
    const grey = Math.round(0.299 * red + 0.587 * green + 0.114 * blue);
    for (let channel = 0; channel < channels; channel++)
      data[indexOf(pixel, channel)] = (channels === 3 ? rgba[4 * pixel + channel]! : grey) / full;
  }
  return { dtype: "float32", shape, data };
}
