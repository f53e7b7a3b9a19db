import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { HELPERS, STATIC } from "./models.js";

const PRELUDE = `import { compile } from "residua";
  ${HELPERS}
  const source = ${JSON.stringify(STATIC.source)};
  const constants = { filters: wave(1, 20, 3, 3, 3), mix: wave(2, 64, 20, 1, 1), head: wave(3, 7, 64) };
  const args = ${STATIC.args};`;

/**
 * What the body of an async function gives in a process of its own, which must end by itself. It sees `compile`, and
 * the `source`, `constants` and `args` of the static model.
 */
export async function inProcess<A>(body: string, env: NodeJS.ProcessEnv = {}, flags: string[] = []): Promise<A> {
  const script = `${PRELUDE} console.log(JSON.stringify(await (async () => { ${body} })()));`;
  const options = { cwd: import.meta.dirname, env: { ...process.env, ...env }, timeout: 100_000 };
  const { stdout } = await promisify(execFile)(
    process.execPath,
    [...flags, "--input-type=module", "-e", script],
    options,
  );
  return JSON.parse(stdout);
}
