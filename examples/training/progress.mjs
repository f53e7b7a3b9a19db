import asciichart from "asciichart";
import { Presets, SingleBar } from "cli-progress";

const COLUMNS = 60;

/** Calls `step` `count` times behind a progress bar, and then draws the losses that it gave. */
export function train(count, step) {
  const format = "{bar} {value}/{total} steps, loss {loss}, {eta_formatted} left";
  const bar = new SingleBar({ format }, Presets.shades_classic);
  const perColumn = Math.ceil(count / COLUMNS);
  const curve = [];
  bar.start(count, 0, { loss: "?" });
  for (let done = 0; done < count; ) {
    const losses = Array.from({ length: Math.min(perColumn, count - done) }, () => step(done++));
    curve.push(losses.reduce((a, b) => a + b) / losses.length);
    bar.update(done, { loss: curve.at(-1).toPrecision(3) });
  }
  bar.stop();
  const label = (power) => (10 ** power).toPrecision(2).padStart(8);
  console.log(`Loss over ${count} steps\n${asciichart.plot(curve.map(Math.log10), { height: 10, format: label })}`);
}
