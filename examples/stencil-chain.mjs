// A chain of three-point blurs, across and down by turns, for images of any size. Run this file to blur a point.
import { fileURLToPath } from "node:url";
import { Pipeline, window } from "./local-laplacian.mjs";

/** The chain as Relay text. The edge is repeated once, far enough for every stage. */
export function stencilChain(stages) {
  const p = new Pipeline();
  const margins = [Math.floor(stages / 2), Math.ceil(stages / 2)];
  let image = margins.reduce((x, margin, axis) => p.extend(x, 2, axis, margin, margin), "%image");
  for (let stage = 0; stage < stages; stage++) {
    const axis = 1 - (stage % 2);
    const extent = `${["h", "w"][axis]} + ${2 * --margins[axis]}`;
    const [a, b, c] = [0, 1, 2].map((tap) => window(image, axis, tap, extent));
    image = p.bind(`(${a} + 2f * ${b} + ${c}) * 0.25f`);
  }
  return p.text(image);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const { compile } = await import("residua");
  const blur = await compile(stencilChain(100));
  const point = new Float32Array(101 * 101).fill(1, 5100, 5101);
  const { data } = blur.run([{ dtype: "float32", shape: [101, 101], data: point }]);
  console.log(`a point of 1 spreads to a peak of ${data[5100].toFixed(5)}`);
}
