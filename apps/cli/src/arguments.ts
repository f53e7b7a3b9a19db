import type { Signature } from "residua";
import type { ArgumentFlags } from "./flags.js";
import { fromAssignments, fromFile, type Given, parameterName } from "./values.js";

/** What `--args` and `--arg` give. The latter wins. */
export function givenArguments({ arg = [], args }: ArgumentFlags, signature: Signature): Map<string, Given> {
  const names = signature.params.map(({ name }) => name);
  const known = new Set(names);
  const inFile = Array.from(
    args === undefined ? [] : fromFile(args, names),
    ([name, given]) => [known.has(name) ? name : parameterName(given.origin, name, signature), given] as const,
  );
  return new Map([...inFile, ...fromAssignments("--arg", arg, signature)]);
}
