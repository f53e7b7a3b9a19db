import { type CompileOptions, inspect, type NamedValues, type Signature } from "residua";
import { Failure } from "./failure.js";
import { type CompileFlags, OPTIMISATIONS } from "./flags.js";
import type { SourceFile } from "./source.js";
import { note } from "./terminal.js";
import { conformAll, fromAssignments, fromFile, listed, parameterName } from "./values.js";

function constantsOf(flags: CompileFlags, signature: Signature): NamedValues {
  const names = signature.params.map(({ name }) => name);
  const known = new Set(names);
  const inFiles = (flags.params ?? []).flatMap((path) => {
    const given = fromFile(path, names);
    const unused = [...given.keys()].filter((name) => !known.has(name));
    if (unused.length > 0 && unused.length === given.size)
      throw new Failure(`${path}: it holds ${listed(unused)}, but the parameters are ${listed(names) || "none"}`);
    if (unused.length > 0) note(`${path}: ignoring ${listed(unused)}, which the program has no parameter for`);
    return [...given];
  });
  return conformAll(
    new Map([...inFiles, ...fromAssignments("--const", flags.const ?? [], signature)]),
    signature,
    "constant",
  );
}

export function compileOptions({ source, externalData }: SourceFile, flags: CompileFlags): CompileOptions {
  const { target, threads, cpu, shape = [], disable = [] } = flags;
  const switches = Object.fromEntries(disable.map((name) => [OPTIMISATIONS[name], false]));
  const options = { target, threads, cpu, externalData, ...switches };
  if (shape.length === 0 && !flags.params && !flags.const) return options;
  const signature = inspect(source).declaredSignature();
  const shapes = Object.fromEntries(
    shape.map(([name, extents]) => [parameterName("--shape", name, signature), extents]),
  );
  return { ...options, shapes, constants: constantsOf(flags, signature) };
}
