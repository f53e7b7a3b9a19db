import { availableThreads, ResiduaError } from "@residua/runtime";
import { digest, findCached, makeScratchFolder, storeCached } from "./cache.js";
import { node } from "./node-modules.js";

export interface LibrarySource {
  /** It may be compiled in parts, which the macros `PARTS` and `PART` then tell it. */
  readonly text: string;
  readonly flags: readonly string[];
}

interface Compiler {
  readonly path: string;
  readonly args: readonly string[];
  /** Changes when the compiler is replaced, and is found without running it. */
  readonly identity: string;
}

interface Outcome {
  readonly error?: Error | null | undefined;
  readonly status?: number | null | undefined;
  readonly stderr: string;
}

const SHOWN_LINES = 12;
/** The compiler takes about a tenth of a second over this much text, which pays for starting it and for linking. */
const LEAST_PART_LENGTH = 40_000;

function findExecutable(name: string): string | undefined {
  const path = node("path");
  const folders = name.includes("/") ? ["."] : (process.env.PATH ?? "").split(path.delimiter).filter(Boolean);
  const isExecutable = (file: string) => {
    try {
      node("fs").accessSync(file, node("fs").constants.X_OK);
      return node("fs").statSync(file).isFile();
    } catch {
      return false;
    }
  };
  return folders.map((folder) => path.resolve(folder, name)).find(isExecutable);
}

/** As in a makefile, `CC` may carry arguments. No shell sees it. */
function findCompiler(): Compiler {
  if (process.platform === "win32")
    throw new ResiduaError('the target "c" runs on Linux and macOS: on Windows, use the target "wasm"');
  const setting = process.env.CC?.trim() || "cc";
  const [name, ...args] = findExecutable(setting) ? [setting] : setting.split(/\s+/);
  const path = findExecutable(name!);
  if (!path)
    throw new ResiduaError(
      `the target "c" needs a C compiler, but ${JSON.stringify(name)} was not found: ` +
        'install GCC or Clang, name one in CC, or use the target "wasm"',
    );
  const { size, mtimeMs } = node("fs").statSync(path);
  return { path, args, identity: JSON.stringify([path, args, size, mtimeMs, process.platform, process.arch]) };
}

const part = (number: number, count: number) => [`-DPART=${number}`, `-DPARTS=${count}`, "program.c"];

function linking(inputs: readonly string[]): string[] {
  const lateSymbols = process.platform === "darwin" ? ["-undefined", "dynamic_lookup"] : [];
  return ["-shared", ...lateSymbols, ...inputs, "-o", "program.so"];
}

const failed = ({ error, status }: Outcome) => Boolean(error) || status !== 0;

/** The making of one library, in a folder of its own. */
class Compilation {
  private readonly folder: string;

  constructor(
    private readonly compiler: Compiler,
    private readonly key: string,
    private readonly source: LibrarySource,
  ) {
    try {
      this.folder = makeScratchFolder();
      node("fs").writeFileSync(node("path").join(this.folder, "program.c"), source.text);
    } catch (error) {
      throw new ResiduaError(`there is nowhere to compile C: ${(error as Error).message}`);
    }
  }

  private command(args: readonly string[]) {
    const all = [...this.source.flags, ...this.compiler.args, "-w", "-pipe", "-fPIC", ...args];
    return [this.compiler.path, all, { cwd: this.folder, encoding: "utf8", maxBuffer: 2 ** 26 }] as const;
  }

  private start(args: readonly string[]): Promise<Outcome> {
    return new Promise((resolve) =>
      node("child_process").execFile(...this.command(args), (error, _, stderr) =>
        resolve({ error, status: 0, stderr }),
      ),
    );
  }

  run(): Outcome {
    return node("child_process").spawnSync(...this.command(linking(part(0, 1))));
  }

  async runOnAllCores(): Promise<Outcome> {
    const count = Math.min(availableThreads(), Math.floor(this.source.text.length / LEAST_PART_LENGTH));
    if (count <= 1) return this.start(linking(part(0, 1)));
    const objects = Array.from({ length: count }, (_, i) => `${i}.o`);
    const outcomes = await Promise.all(objects.map((object, i) => this.start([...part(i, count), "-c", "-o", object])));
    return outcomes.find(failed) ?? this.start(linking(objects));
  }

  finish<A>(outcome: Outcome, open: (path: string) => A): A {
    const library = node("path").join(this.folder, "program.so");
    try {
      if (!failed(outcome) && node("fs").existsSync(library)) return open(storeCached(this.key, library));
      const said = (outcome.stderr ?? "").trim().split("\n").slice(0, SHOWN_LINES).join("\n");
      throw new ResiduaError(
        `the C compiler ${this.compiler.path} failed: ${said || "it gave no reason and no library"}`,
      );
    } finally {
      node("fs").rmSync(this.folder, { recursive: true, force: true });
    }
  }
}

/** The path of the library if it is cached, else the compilation that makes it. */
function lookUp(source: LibrarySource): string | Compilation {
  const compiler = findCompiler();
  const key = digest(`${compiler.identity}\n${source.flags.join(" ")}\n${source.text}`);
  return findCached(key) ?? new Compilation(compiler, key, source);
}

/** Builds a shared library, whose file is sure to exist only while `open` runs. */
export function withLibrary<A>(source: LibrarySource, open: (path: string) => A): A {
  const job = lookUp(source);
  return typeof job === "string" ? open(job) : job.finish(job.run(), open);
}

export async function withLibraryAsync<A>(source: LibrarySource, open: (path: string) => A): Promise<A> {
  const job = lookUp(source);
  return typeof job === "string" ? open(job) : job.finish(await job.runOnAllCores(), open);
}
