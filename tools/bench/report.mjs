import { cpus } from "node:os";

const geometricMean = (values) => Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
const ratioOf = ({ ours, peer }) => peer.ms / ours.ms;
const tableRow = (cells) => `| ${cells.join(" | ")} |`;

/** `rows` holds, for each model, one comparison for each of `columns`. */
export function table(columns, rows, peerVersion) {
  const cell = (result) => `${Number(result.ours.ms.toPrecision(3))} ms, **${ratioOf(result).toFixed(2)}x**`;
  const both = (result, key) => `${result.ours[key].toFixed(0)} / ${result.peer[key].toFixed(0)}`;
  const means = columns.map(
    (_, i) => `**${geometricMean(rows.map(({ results }) => ratioOf(results[i]))).toFixed(2)}x**`,
  );
  return [
    `${cpus()[0].model}, ${cpus().length} cores, Node ${process.versions.node}, ONNX Runtime ${peerVersion}.`,
    "",
    tableRow(["Model", ...columns.map(({ title }) => title), "First result, ms", "Peak memory, MB"]),
    tableRow(["---", ...Array(columns.length + 2).fill("--:")]),
    ...rows.map(({ name, results }) =>
      tableRow([name, ...results.map(cell), both(results[0], "firstMs"), both(results[0], "peakMb")]),
    ),
    tableRow(["Geometric mean", ...means, "", ""]),
  ].join("\n");
}

const COLOURS = ["#4c78d0", "#9db8ee", "#d9822b", "#f0bf8c"];

export function chart(columns, rows) {
  const [left, top, bar, plotWidth] = [190, 44, 9, 520];
  const most = Math.ceil(Math.max(...rows.flatMap(({ results }) => results.map(ratioOf))));
  const x = (ratio) => (left + (ratio / most) * plotWidth).toFixed(1);
  const pitch = bar * columns.length + 10;
  const bottom = top + pitch * rows.length;
  const text = (at, y, anchor, content) => `<text x="${at}" y="${y}" text-anchor="${anchor}">${content}</text>`;
  const legend = columns.map(
    ({ title }, i) =>
      `<rect x="${left + i * 130}" y="12" width="10" height="10" fill="${COLOURS[i]}"/>${text(left + i * 130 + 14, 21, "start", title)}`,
  );
  const grid = Array.from(
    { length: most + 1 },
    (_, ratio) =>
      `<path d="M${x(ratio)} ${top - 6}V${bottom}" stroke="${ratio === 1 ? "#555" : "#ddd"}"/>${text(x(ratio), bottom + 16, "middle", `${ratio}x`)}`,
  );
  const bars = rows.flatMap(({ name, results }, row) => [
    text(left - 8, top + row * pitch + pitch / 2, "end", name),
    ...results.map(
      (result, i) =>
        `<rect x="${left}" y="${top + row * pitch + i * bar}" width="${(x(ratioOf(result)) - left).toFixed(1)}" height="${bar - 1}" fill="${COLOURS[i]}"/>`,
    ),
  ]);
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${left + plotWidth + 30} ${bottom + 28}" font-family="sans-serif" font-size="12">`,
    "<title>Speed as a multiple of ONNX Runtime's</title>",
    '<rect width="100%" height="100%" fill="#fff"/>',
    ...legend,
    ...grid,
    ...bars,
    "</svg>\n",
  ].join("\n");
}
