import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { KernelProfile } from "residua";
import { printDuration } from "residua/formats";
import type { Drawing } from "../protocol.js";
import { inspector } from "../state/channel.js";
import { useReply } from "../state/use-reply.js";
import { KernelDetail, NO_KERNELS, useProfile } from "./kernel.js";
import { Pending } from "./pending.js";

const ZOOM_STEP = 1.3;
/** Any smaller, and the labels cannot be read. */
const SMALLEST_FIT = 0.75;
const MARGIN = 14;
const HOTTEST_PERCENT = 26;

/** Straight at both ends, and curved through the middles of the segments between. */
function smoothPath(points: Drawing["edges"][number]): string {
  const curves = points
    .slice(1, -1)
    .map(({ x, y }, i) => `Q${x} ${y} ${(x + points[i + 2]!.x) / 2} ${(y + points[i + 2]!.y) / 2}`);
  return `M${points[0]!.x} ${points[0]!.y}${curves.join("")}L${points.at(-1)!.x} ${points.at(-1)!.y}`;
}

interface Props {
  readonly drawing: Drawing;
  readonly profile: readonly KernelProfile[] | undefined;
  readonly zoom: number;
  readonly selected: number;
  readonly onSelect: (index: number) => void;
}

function Diagram({
  drawing: { width, height, nodes, kernels, edges },
  profile,
  zoom,
  selected,
  onSelect,
}: Props): JSX.Element {
  const dearest = profile?.reduce((most, { ms }) => Math.max(most, ms), 0) || 1;
  function onKeyDown(event: KeyboardEvent, index: number): void {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    onSelect(index);
  }
  return (
    <svg
      class="diagram"
      style={{ padding: `${MARGIN}px` }}
      width={width * zoom}
      height={height * zoom}
      viewBox={`0 0 ${width} ${height}`}
      aria-label="Dataflow graph"
    >
      <marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto">
        <path d="M0 0L8 4L0 8z" />
      </marker>
      {kernels.map(({ index, name, x, y, width, height }) => (
        // biome-ignore lint/a11y/useSemanticElements: SVG has no button
        <g
          key={index}
          class="frame"
          role="button"
          tabindex={0}
          aria-label={`Kernel ${name}`}
          aria-pressed={index === selected}
          onClick={() => onSelect(index)}
          onKeyDown={(event) => onKeyDown(event, index)}
        >
          <rect
            x={x}
            y={y}
            width={width}
            height={height}
            rx={10}
            style={{ "--heat": `${(HOTTEST_PERCENT * (profile?.[index]?.ms ?? 0)) / dearest}%` }}
          />
          <text x={x + 8} y={y + 15}>
            {name}
          </text>
          <text x={x + width - 8} y={y + 15} class="time">
            {profile?.[index] && printDuration(profile[index].ms)}
          </text>
        </g>
      ))}
      {edges.map((points, i) => (
        <path key={i} class="edge" d={smoothPath(points)} marker-end="url(#arrow)" />
      ))}
      {nodes.map(({ kind, label, type, x, y, width, height }, i) => (
        <g key={i} class={`node ${kind}`} transform={`translate(${x} ${y})`}>
          <rect width={width} height={height} rx={kind === "input" ? height / 2 : 6} />
          <text x={width / 2} y={15}>
            {label}
          </text>
          <text x={width / 2} y={28} class="type">
            {type}
          </text>
        </g>
      ))}
    </svg>
  );
}

export function Graph(): JSX.Element {
  const asked = useReply((wanted, job) => inspector.call(wanted, "graph", job));
  const costs = useProfile();
  const [selected, select] = useState(-1);
  const [chosenZoom, setZoom] = useState<number>();
  const [room, setRoom] = useState(Infinity);
  const canvas = useRef<HTMLDivElement>(null);
  const fitted = Math.min(1, Math.max(SMALLEST_FIT, room / (asked.value?.width ?? 1)));
  const zoom = chosenZoom ?? fitted;
  useLayoutEffect(() => {
    if (!canvas.current) return;
    setRoom(canvas.current.clientWidth - 2 * MARGIN);
    // A graph that is wider than the view opens at its first kernel.
    const { x = 0, width = 0 } = asked.value?.kernels[0] ?? {};
    canvas.current.scrollLeft = MARGIN + (x + width / 2) * zoom - canvas.current.clientWidth / 2;
  }, [asked.value?.width, fitted]);
  const profile = costs.isFresh ? costs.value : undefined;
  return (
    <Pending asked={asked}>
      {(drawing) => {
        if (drawing.nodes.length === 0) return <p class="hint empty">{NO_KERNELS}</p>;
        const kernel = drawing.kernels.find(({ index }) => index === selected);
        return (
          <>
            <p class="caption">
              <span>Each frame is one fused kernel; the warmer, the slower. Select one to see its code.</span>
              <span class="buttons">
                <button
                  type="button"
                  aria-label="Zoom out"
                  disabled={zoom < 0.1}
                  onClick={() => setZoom(zoom / ZOOM_STEP)}
                >
                  −
                </button>
                <button
                  type="button"
                  aria-label="Zoom in"
                  disabled={zoom > 2}
                  onClick={() => setZoom(zoom * ZOOM_STEP)}
                >
                  +
                </button>
              </span>
            </p>
            <div class="scroll canvas" ref={canvas}>
              <Diagram drawing={drawing} profile={profile} zoom={zoom} selected={selected} onSelect={select} />
            </div>
            {kernel && (
              <KernelDetail name={kernel.name} index={selected} profile={profile} onClose={() => select(-1)} />
            )}
          </>
        );
      }}
    </Pending>
  );
}
