// index.mjs [PATTERN]: times the benchmark's models beside ONNX Runtime. With no pattern it also rewrites the table and
// the chart of docs/performance.md.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { MODELS, modelBytes } from "./models.mjs";
import { checkAgreement, installPeers, PEER_VERSION, PEERS } from "./peers.mjs";
import { chart, table } from "./report.mjs";

const COLUMNS = ["wasm", "c"].flatMap((target) =>
  [1, 2].map((threads) => ({
    target,
    threads,
    title: `${target === "c" ? "C" : target}, ${threads} thread${threads > 1 ? "s" : ""}`,
  })),
);

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const cache = installPeers();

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
  checkAgreement(`${name} (${title})`, ours, peer);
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
