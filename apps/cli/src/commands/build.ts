import { existsSync, lstatSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { build as buildModel } from "residua";
import { printSize } from "residua/formats";
import { compileOptions } from "../compile-options.js";
import { EXIT, Failure, onFile } from "../failure.js";
import type { CompileFlags } from "../flags.js";
import { decodeText, readBytes } from "../input.js";
import { writeFiles } from "../output.js";
import { type SourceFile, withSource } from "../source.js";
import { print, printJson, progress, table } from "../terminal.js";
import { listed } from "../values.js";

interface BuildFlags extends CompileFlags {
  readonly target: "wasm" | "c";
  readonly out: string;
  readonly compact?: boolean;
  readonly prefix?: string;
  readonly embedWeights?: boolean;
  readonly force?: boolean;
}

const SOURCE_CODE = /\.(js|ts|c|h)$/;
const WEIGHTS = "weights.bin";
const HEADING_BYTES = 400;

const isGenerated = (path: string) => /\bby Residua\b/i.test(decodeText(readBytes(path).subarray(0, HEADING_BYTES)));

/** A build replaces an earlier one, whose source files say so at the top, but never a file of the user's own. */
function refuseForeignFiles(folder: string, names: readonly string[]): void {
  const exists = (path: string) => onFile(folder, () => lstatSync(path, { throwIfNoEntry: false }));
  const generated = (name: string) => existsSync(join(folder, name)) && isGenerated(join(folder, name));
  const holdsBuild = names.some((name) => SOURCE_CODE.test(name) && generated(name));
  const other = ["index.js", "model.h"].find((name) => !names.includes(name) && generated(name));
  if (other && names.includes(WEIGHTS) && exists(join(folder, WEIGHTS)))
    throw new Failure(
      `${folder}: this would replace the ${WEIGHTS} that ${other} needs; choose another --out, or add --force`,
    );
  const foreign = names.filter(
    (name) => exists(join(folder, name)) && !(SOURCE_CODE.test(name) ? generated(name) : holdsBuild),
  );
  if (foreign.length > 0)
    throw new Failure(
      `${folder}: this would replace ${listed(foreign)}, which no build wrote; choose another --out, or add --force`,
    );
}

/** Whether Node would take the folder's index.js for CommonJS, going by the manifest of a package around it. */
function liesInCommonJs(folder: string): boolean {
  for (let at = resolve(folder); ; at = dirname(at)) {
    const manifest = join(at, "package.json");
    if (existsSync(manifest)) return !/"type"\s*:\s*"module"/.test(decodeText(readBytes(manifest)));
    if (at === dirname(at)) return false;
  }
}

function modelBytes({ source, externalData = {} }: SourceFile): number | undefined {
  return typeof source === "string"
    ? undefined
    : Object.values(externalData).reduce((sum, { length }) => sum + length, source.length);
}

export function build(path: string, flags: BuildFlags): Promise<void> {
  const { target, out, compact, prefix, embedWeights } = flags;
  if (target !== "c" && (prefix !== undefined || embedWeights))
    throw new Failure("error: --prefix and --embed-weights are for --target c", EXIT.wrongCall);
  return withSource(path, async (file) => {
    progress(`Compiling ${file.name}`);
    const built = await buildModel(file.source, {
      ...compileOptions(file, flags),
      target,
      compact,
      prefix,
      embedWeights,
    });
    if (!flags.force) refuseForeignFiles(out, [...built.files.keys()]);
    const written = new Map(built.files);
    // Only a folder made for the model: in any other, the manifest would change the meaning of the user's own files.
    if (target === "wasm" && !existsSync(out) && liesInCommonJs(out))
      written.set("package.json", new TextEncoder().encode('{ "type": "module" }\n'));
    writeFiles(out, written);

    const files = Array.from(written, ([name, { length }]) => ({ name, bytes: length }));
    const original = modelBytes(file);
    if (flags.json) return printJson({ out, target, files, flags: built.flags, modelBytes: original });
    const remark = (name: string, bytes: number) => {
      if (!name.endsWith(".bin") || original === undefined) return "";
      const advice = bytes > original && !compact ? "; --compact makes it smaller, at some cost in speed" : "";
      return `${(bytes / original).toFixed(2)} times the model's ${printSize(original)}${advice}`;
    };
    print(
      table(
        files.map(({ name, bytes }) => [join(out, name), printSize(bytes), remark(name, bytes)]),
        [0, 2],
      ),
    );
    if (target === "c") print(`\nIn that folder: cc -O2 ${[...built.flags, "*.c"].join(" ")} -lm -lpthread`);
  });
}
