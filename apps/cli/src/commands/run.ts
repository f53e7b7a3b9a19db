import { statSync } from "node:fs";
import { join } from "node:path";
import { compile, type Result, type Signature, type Value } from "residua";
import {
  asTensor,
  encodeJson,
  namedResults,
  printResult,
  printTypeSignature,
  type TypedValue,
  writeNpy,
} from "residua/formats";
import { givenArguments } from "../arguments.js";
import { compileOptions } from "../compile-options.js";
import { Failure, onFile } from "../failure.js";
import type { ArgumentFlags, CompileFlags } from "../flags.js";
import { type Content, writeFiles } from "../output.js";
import { withSource } from "../source.js";
import { note, print, printPieces, progress } from "../terminal.js";
import { conformAll, listed, namesFile } from "../values.js";

interface RunFlags extends CompileFlags, ArgumentFlags {
  readonly out?: string;
}

const LONGEST_STEM = 100;

function* resultJson(result: Result, signature: Signature): Generator<string> {
  const byName = signature.outputNames !== undefined;
  if (byName) yield "{";
  for (const [i, output] of namedResults(result, signature).entries()) {
    if (byName) yield `${i > 0 ? "," : ""}${JSON.stringify(output.name)}:`;
    yield* encodeJson(output, signature.dataTypes);
  }
  yield byName ? "}\n" : "\n";
}

/** A `.npy` file for each tensor, and a JSON one for each data value. A tuple's fields are numbered. */
function resultFiles(result: Result, signature: Signature): Map<string, Content> {
  const files = new Map<string, Content>();
  // In lower case, which is all that some file systems tell apart.
  const taken = new Set<string>();
  function add(stem: string, { value, type }: TypedValue): void {
    if (type.kind === "tuple") {
      for (const [i, field] of type.fields.entries())
        add(`${stem}.${i}`, { value: (value as Value[])[i]!, type: field });
      return;
    }
    let free = stem;
    for (let count = 2; taken.has(free.toLowerCase()); count++) free = `${stem}-${count}`;
    taken.add(free.toLowerCase());
    if (type.kind === "tensor") files.set(`${free}.npy`, writeNpy(asTensor(value, type)));
    else files.set(`${free}.json`, encodeJson({ value, type }, signature.dataTypes));
  }
  for (const output of namedResults(result, signature))
    add(output.name.slice(0, LONGEST_STEM).replaceAll(/^\.|[^\w.-]/g, "_") || "_", output);
  return files;
}

function refuseToReplaceInputs(
  written: readonly string[],
  { arg = [], const: constants = [], args, params = [] }: RunFlags,
): void {
  const identity = (path: string) => {
    const stats = onFile(path, () => statSync(path, { bigint: true, throwIfNoEntry: false }));
    return stats && `${stats.dev}:${stats.ino}`;
  };
  const assigned = [...arg, ...constants].map(([, text]) => text).filter(namesFile);
  const inputs = new Set([...assigned, ...params, ...(args ? [args] : [])].map(identity).filter(Boolean));
  const clash = written.find((path) => inputs.has(identity(path)));
  if (clash) throw new Failure(`${clash}: a result would replace this input; choose another --out`);
}

export const run = (path: string, flags: RunFlags): Promise<void> =>
  withSource(path, async (file) => {
    progress(`Compiling ${file.name}`);
    const program = await compile(file.source, compileOptions(file, flags));
    const { signature } = program;
    const given = givenArguments(flags, signature);
    const missing = signature.params.filter(({ name }) => !given.has(name));
    if (missing.length > 0) {
      const described = listed(missing.map(({ name, type }) => `${name}: ${printTypeSignature(type)}`));
      throw new Failure(`${file.name}: no value for ${described}; give one with --arg ${missing[0]!.name}=VALUE`);
    }
    progress("Running");
    const result = program.run(conformAll(given, signature, "argument"));

    const { out } = flags;
    if (out !== undefined) {
      const files = resultFiles(result, signature);
      const paths = [...files.keys()].map((name) => join(out, name));
      refuseToReplaceInputs(paths, flags);
      writeFiles(out, files);
      note(`Wrote ${listed(paths) || "nothing: the result holds no value"}`);
    }
    if (flags.json) await printPieces(resultJson(result, signature));
    else print(printResult(result, signature));
  });
