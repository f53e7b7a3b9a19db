// The fenced blocks of a manual page, as things to run. CONTRIBUTING.md says how to mark them.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { transformSync } from "esbuild";

const FENCE = /^( *)```(\w*)(.*)\n([\s\S]*?)^\1```$/gm;
/** Commands that set the project up, or test it, cannot run inside its tests. The install checks cover them. */
const SETS_UP = /^\s*(\S+=\S+\s+)*(npm|npx|pnpm|git)\b/;

function blocksOf(page) {
  const text = readFileSync(page, "utf8");
  return [...text.matchAll(FENCE)].map(({ 1: indent, 2: language, 3: marks, 4: code, index }) => ({
    language,
    marks: marks.trim().split(/\s+/),
    code: code.replaceAll(new RegExp(`^${indent}`, "gm"), ""),
    line: text.slice(0, index).split("\n").length,
  }));
}

/** Runs the samples of `page` in order, in `folder`, and gives their number. It throws at the first that fails. */
export function runSamples(page, folder) {
  const PATH = [join(folder, "node_modules/.bin"), dirname(process.execPath), process.env.PATH].join(delimiter);
  let [script, printedByScript, printed, count] = ["", "", "", 0];
  for (const { language, marks, code, line } of blocksOf(page)) {
    const execute = (command, ...args) => {
      const ran = spawnSync(command, args, { cwd: folder, env: { ...process.env, PATH }, encoding: "utf8" });
      const fails = marks.includes("fails");
      assert.equal(ran.status !== 0, fails, `${page}:${line} exits with ${ran.status}\n${ran.stdout}${ran.stderr}`);
      count++;
      return fails ? ran.stderr : ran.stdout;
    };
    const file = marks.find((mark) => mark.startsWith("file="))?.slice("file=".length);
    if (marks.includes("sketch")) continue;
    if (file) writeFileSync(join(folder, file), code);
    if (marks.includes("output"))
      assert.equal(printed.trimEnd(), code.trimEnd(), `${page}:${line} is not what is printed`);
    else if (language === "js" || language === "ts") {
      if (/^import\b/m.test(code)) [script, printedByScript] = ["", ""];
      script += code;
      writeFileSync(join(folder, "sample.mjs"), transformSync(script, { loader: language, target: "node20" }).code);
      const all = execute(process.execPath, "sample.mjs");
      [printed, printedByScript] = [all.slice(printedByScript.length), all];
    } else if (language === "sh") {
      const commands = code
        .replaceAll("\\\n", " ")
        .split("\n")
        .filter((command) => !SETS_UP.test(command));
      printed = execute("bash", "-eo", "pipefail", "-c", commands.join("\n"));
    } else if (language === "rly") {
      if (!file) writeFileSync(join(folder, "sample.rly"), code);
      printed = execute("residua", "check", file ?? "sample.rly");
    }
  }
  return count;
}
