// Three ways to look at a tensor.
import { elementAt, elementCount } from "@residua/ir-core";
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Tensor } from "residua";
import { printElement } from "residua/formats";
import type { PictureLayout } from "../picture-layout.js";

/** A matrix inside a tensor. */
interface Plane {
  readonly tensor: Tensor;
  readonly start: number;
  readonly rows: number;
  readonly columns: number;
}

type Colour = readonly [red: number, green: number, blue: number];

const MOST_CELLS = { rows: 24, columns: 24 };
const LONGEST_CANVAS_SIDE = 1024;
const SHOWN_SIZE = { width: 256, height: 168, cell: 24 };
const COLOURS = { negative: [33, 102, 172], zero: [244, 244, 240], positive: [200, 62, 38], other: [0, 0, 0] } as const;

const upTo = (count: number) => Array.from({ length: count }, (_, i) => i);
const numberAt = (tensor: Tensor, position: number) => Number(elementAt(tensor, position));

function coordinatesOf(shape: readonly number[], position: number): number[] {
  return shape.map((extent, axis) => Math.floor(position / elementCount(shape.slice(axis + 1))) % extent);
}

function rangeOf(tensor: Tensor, start: number, count: number): { least: number; most: number; largestAt: number } {
  let [least, most, largestAt] = [Infinity, -Infinity, 0];
  for (let i = 0; i < count; i++) {
    const value = numberAt(tensor, start + i);
    if (!Number.isFinite(value)) continue;
    least = Math.min(least, value);
    if (value > most) [most, largestAt] = [value, i];
  }
  return { least, most, largestAt };
}

export function Table({ plane: { tensor, start, rows, columns } }: { readonly plane: Plane }): JSX.Element {
  const [shownRows, shownColumns] = [
    Math.min(rows, MOST_CELLS.rows),
    Math.min(columns, rows === 1 ? 256 : MOST_CELLS.columns),
  ];
  return (
    <div class="cells">
      <table>
        <tbody>
          {upTo(shownRows).map((row) => (
            <tr key={row}>
              {upTo(shownColumns).map((column) => (
                <td key={column}>{printElement(tensor, start + row * columns + column)} </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {shownRows * shownColumns < rows * columns && (
        <p class="hint">
          The first {shownRows} × {shownColumns} of {rows} × {columns}
        </p>
      )}
    </div>
  );
}

interface RasterProps {
  readonly width: number;
  readonly height: number;
  readonly label: string;
  readonly colourAt: (pixel: number) => Colour;
  readonly onPoint?: (pixel: number | undefined) => void;
}

function Raster({ width, height, label, colourAt, onPoint }: RasterProps): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [across, down] = [Math.min(width, LONGEST_CANVAS_SIDE), Math.min(height, LONGEST_CANVAS_SIDE)];
  const pixelAt = (x: number, y: number) => Math.floor(y * height) * width + Math.floor(x * width);
  useLayoutEffect(() => {
    const image = new ImageData(across, down);
    const rgba = image.data.fill(255);
    for (let i = 0; i < across * down; i++) {
      const colour = colourAt(pixelAt(((i % across) + 0.5) / across, (Math.floor(i / across) + 0.5) / down));
      for (let channel = 0; channel < 3; channel++) rgba[4 * i + channel] = colour[channel]!;
    }
    canvas.current!.getContext("2d")!.putImageData(image, 0, 0);
  }, [colourAt]);
  const zoom = Math.min(SHOWN_SIZE.cell, SHOWN_SIZE.width / width, SHOWN_SIZE.height / height);
  const point = ({ offsetX, offsetY }: PointerEvent) =>
    onPoint?.(
      Math.min(
        width * height - 1,
        Math.max(0, pixelAt(offsetX / canvas.current!.clientWidth, offsetY / canvas.current!.clientHeight)),
      ),
    );
  return (
    <canvas
      ref={canvas}
      role="img"
      aria-label={label}
      class={zoom >= 2 ? "blocky" : ""}
      width={across}
      height={down}
      style={{
        "--width": `${Math.max(SHOWN_SIZE.cell, width * zoom)}px`,
        "--height": `${Math.max(SHOWN_SIZE.cell, height * zoom)}px`,
      }}
      onPointerMove={point}
      onPointerLeave={() => onPoint?.(undefined)}
    />
  );
}

/** Blue below zero, red above, and black for what is not finite. */
export function HeatMap({
  plane: { tensor, start, rows, columns },
  label,
}: {
  readonly plane: Plane;
  readonly label: string;
}): JSX.Element {
  const [pointed, setPointed] = useState<number>();
  const { least, most, largestAt, colourAt } = useMemo(() => {
    const range = rangeOf(tensor, start, rows * columns);
    const reach = Math.max(-range.least, range.most) || 1;
    function colourAt(pixel: number): Colour {
      const value = numberAt(tensor, start + pixel);
      if (!Number.isFinite(value)) return COLOURS.other;
      const mix = (channel: number) =>
        COLOURS.zero[channel]! +
        ((COLOURS[value < 0 ? "negative" : "positive"][channel]! - COLOURS.zero[channel]!) * Math.abs(value)) / reach;
      return [mix(0), mix(1), mix(2)];
    }
    return { ...range, colourAt };
  }, [tensor.data, start, rows, columns]);
  const placeOf = (pixel: number) => `[${coordinatesOf(tensor.shape, start + pixel).join(", ")}]`;
  const brief = (value: number) => Number(value.toPrecision(4));
  const summary = least <= most ? `min ${brief(least)}, max ${brief(most)} at ${placeOf(largestAt)}` : "nothing finite";
  return (
    <>
      <Raster width={columns} height={rows} label={`Heat map of ${label}`} colourAt={colourAt} onPoint={setPointed} />
      <p class="legend">
        {pointed === undefined || pointed >= rows * columns
          ? summary
          : `${placeOf(pointed)} = ${printElement(tensor, start + pointed)}`}
      </p>
    </>
  );
}

interface PictureProps {
  readonly tensor: Tensor;
  readonly layout: PictureLayout;
  readonly label: string;
}

/** Samples are taken to run from 0 to 1, or to 255 where some are clearly past 1. */
export function Picture({ tensor, layout: { width, height, channels, indexOf }, label }: PictureProps): JSX.Element {
  const colourAt = useMemo(() => {
    const gain = rangeOf(tensor, 0, tensor.data.length).most > 16 ? 1 : 255;
    const sample = (pixel: number, channel: number) => gain * numberAt(tensor, indexOf(pixel, channel % channels));
    return (pixel: number): Colour => [sample(pixel, 0), sample(pixel, 1), sample(pixel, 2)];
  }, [tensor]);
  return <Raster width={width} height={height} label={`Picture of ${label}`} colourAt={colourAt} />;
}
