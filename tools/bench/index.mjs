// index.mjs [PATTERN]: times the benchmark's models beside ONNX Runtime. With no pattern it also rewrites the table and
// the chart of docs/performance.md. The peers are installed on first use, outside the workspace's own dependencies.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { MODELS, modelBytes } from "./models.mjs";
import { chart, table } from "./report.mjs";

const PEER_VERSION = "1.31.1";
const PEERS = { wasm: "onnxruntime-web", c: "onnxruntime-node" };
const COLUMNS = ["wasm", "c"].flatMap((target) =>
  [1, 2].map((threads) => ({
    target,
    threads,
    title: `${target === "c" ? "C" : target}, ${threads} thread${threads > 1 ? "s" : ""}`,
  })),
);
const TOLERANCE = 1e-3;

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const cache = here("node_modules/.cache");
mkdirSync(cache, { recursive: true });
if (!existsSync(join(cache, "node_modules"))) {
  const packages = Object.values(PEERS).map((name) => `${name}@${PEER_VERSION}`);
  execFileSync("npm", ["install", "--prefix", cache, "--ignore-scripts", ...packages], { stdio: ["ignore", 2, 2] });
}

function compare(name, path, { target, threads, title }) {
  const measure = (engine) =>
    JSON.parse(
      execFileSync(process.execPath, [
        here("measure.mjs"),
        engine,
        threads,
        path,
        JSON.stringify(MODELS[name][0]),
        cache,
      ]),
    );
  const [ours, peer] = [target, PEERS[target]].map(measure);
  const limit = TOLERANCE * Math.max(...peer.output.map(Math.abs));
  if (!peer.output.every((value, i) => Math.abs(value - ours.output[i]) <= limit)) {
    throw new Error(`${name} (${title}) differs from ONNX Runtime's result`);
  }
  console.error(`${name} (${title}): ${ours.ms.toPrecision(3)} ms beside ${peer.ms.toPrecision(3)} ms`);
  return { ours, peer };
}

const [pattern] = process.argv.slice(2);
const rows = Object.keys(MODELS)
  .filter((name) => name.includes(pattern ?? ""))
  .map((name) => {
    const path = join(cache, "model.onnx");
    writeFileSync(path, modelBytes(name));
    return { name, results: COLUMNS.map((column) => compare(name, path, column)) };
  });
const figures = table(COLUMNS, rows, PEER_VERSION);
console.log(figures);
if (pattern === undefined) {
  const page = here("../../docs/performance.md");
  const between = /(<!-- benchmark -->\n)[\s\S]*(<!-- end of benchmark -->)/;
  writeFileSync(page, readFileSync(page, "utf8").replace(between, `$1${figures}\n$2`));
  writeFileSync(here("../../docs/performance.svg"), chart(COLUMNS, rows));
}
