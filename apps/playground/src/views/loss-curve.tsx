import type { JSX } from "preact";

const [WIDTH, HEIGHT, LEFT, MARGIN] = [360, 168, 52, 10];
const SHORTEST_AXIS = 200;

export function LossCurve({ losses }: { readonly losses: readonly number[] }): JSX.Element {
  const finite = losses.filter(Number.isFinite);
  const [least, most] = [Math.min(...finite), Math.max(...finite)];
  const isLogarithmic = least > 0;
  const scale = (loss: number) => (isLogarithmic ? Math.log(loss) : loss);
  const y = (loss: number) =>
    MARGIN + ((HEIGHT - 2 * MARGIN) * (scale(most) - scale(loss))) / (scale(most) - scale(least) || 1);
  const x = (step: number) => LEFT + ((WIDTH - LEFT) * step) / Math.max(SHORTEST_AXIS, finite.length);
  const marks =
    finite.length === 0
      ? []
      : [...new Set([most, isLogarithmic ? Math.sqrt(most * least) : (most + least) / 2, least])];
  return (
    <figure class="part loss">
      <figcaption>
        <span class="name">loss {losses.at(-1)?.toPrecision(3)}</span>
        <span class="type">
          step {losses.length}
          {isLogarithmic && ", log scale"}
        </span>
      </figcaption>
      <svg viewBox={`0 0 ${WIDTH} ${HEIGHT}`} role="img" aria-label="Loss curve">
        {marks.map((loss) => (
          <g key={loss} transform={`translate(${LEFT} ${y(loss)})`}>
            <line x2={WIDTH - LEFT} />
            <text x={-6}>{loss.toPrecision(2)}</text>
          </g>
        ))}
        <polyline points={finite.map((loss, step) => `${x(step).toFixed(1)},${y(loss).toFixed(1)}`).join(" ")} />
      </svg>
    </figure>
  );
}
