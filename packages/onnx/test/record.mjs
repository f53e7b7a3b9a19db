// node test/record.mjs FOLDER: rewrites recorded.jsonl with the onnxruntime-node that is installed in FOLDER.
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { buildSync } from "esbuild";

const here = fileURLToPath(new URL(".", import.meta.url));
const { InferenceSession, Tensor } = createRequire(resolve(process.argv[2], "index.js"))("onnxruntime-node");
const outfile = join(here, "../node_modules/.cache/cases.mjs");
const contents = 'export * from "./cases.ts"; export * from "./models.ts";';
buildSync({ stdin: { contents, resolveDir: here }, bundle: true, packages: "external", format: "esm", outfile });
const { CASES, SIZES, built } = await import(pathToFileURL(outfile));

const shown = ({ type, dims, data }) =>
  [`${type}[${dims}]`, ...Array.from(data, (x) => +Number(x).toPrecision(6))].join(" ");

let lines = "";
for (const { name, opset, build } of CASES) {
  const { bytes, builder } = built(build, opset);
  const session = await InferenceSession.create(bytes, {
    graphOptimizationLevel: "disabled",
    intraOpNumThreads: 1,
    logSeverityLevel: 4,
  });
  const runs = [];
  for (const sizes of SIZES) {
    const feeds = Object.entries(builder.argumentsAt(sizes)).map(([input, x]) => [
      input,
      new Tensor(x.dtype, x.data, x.shape),
    ]);
    const outputs = await session.run(Object.fromEntries(feeds));
    runs.push(session.outputNames.map((output) => shown(outputs[output])));
  }
  lines += `${JSON.stringify([name, runs])}\n`;
}
writeFileSync(join(here, "recorded.jsonl"), lines);
