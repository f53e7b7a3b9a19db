/** Where the samples of a picture lie in a tensor. */
export interface PictureLayout {
  readonly height: number;
  readonly width: number;
  readonly channels: number;
  readonly indexOf: (pixel: number, channel: number) => number;
}

/** A grey or RGB picture, with its channels first or last, after any number of axes of extent 1. */
export function pictureLayout(shape: readonly number[]): PictureLayout | undefined {
  const [first = 0, second = 0, third = 1, more] = shape.slice(
    Math.max(
      0,
      shape.findIndex((extent) => extent !== 1),
    ),
  );
  if (more !== undefined || second === 0) return undefined;
  if (third === 1 || third === 3)
    return { height: first, width: second, channels: third, indexOf: (pixel, channel) => pixel * third + channel };
  if (first !== 3) return undefined;
  return { height: second, width: third, channels: 3, indexOf: (pixel, channel) => channel * second * third + pixel };
}
