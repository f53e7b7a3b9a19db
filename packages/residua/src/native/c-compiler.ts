import { ResiduaError } from "@residua/runtime";
import { digest, findCached, makeScratchFolder, storeCached } from "./cache.js";
import { node } from "./node-modules.js";

export interface LibrarySource {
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

/** One run of the C compiler, in a folder of its own. */
class Compilation {
  readonly folder: string;
  readonly args: readonly string[];

  constructor(
    readonly compiler: Compiler,
    private readonly key: string,
    { text, flags }: LibrarySource,
  ) {
    const linking = process.platform === "darwin" ? ["-undefined", "dynamic_lookup"] : [];
    this.args = [...flags, ...compiler.args, "-w", "-pipe", "-fPIC", "-shared", ...linking, "program.c", "-o", "program.so"];
    try {
      this.folder = makeScratchFolder();
      node("fs").writeFileSync(node("path").join(this.folder, "program.c"), text);
    } catch (error) {
      throw new ResiduaError(`there is nowhere to compile C: ${(error as Error).message}`);
    }
  }

  get options(): { cwd: string; encoding: "utf8"; maxBuffer: number } {
    return { cwd: this.folder, encoding: "utf8", maxBuffer: 2 ** 26 };
  }

  finish<A>({ error, status, stderr }: Outcome, open: (path: string) => A): A {
    const library = node("path").join(this.folder, "program.so");
    try {
      if (!error && status === 0 && node("fs").existsSync(library)) return open(storeCached(this.key, library));
      const said = (stderr ?? "").trim().split("\n").slice(0, SHOWN_LINES).join("\n");
      throw new ResiduaError(`the C compiler ${this.compiler.path} failed: ${said || "it gave no reason and no library"}`);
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
  if (typeof job === "string") return open(job);
  return job.finish(node("child_process").spawnSync(job.compiler.path, job.args, job.options), open);
}

export async function withLibraryAsync<A>(source: LibrarySource, open: (path: string) => A): Promise<A> {
  const job = lookUp(source);
  if (typeof job === "string") return open(job);
  const outcome = await new Promise<Outcome>((resolve) =>
    node("child_process").execFile(job.compiler.path, job.args, job.options, (error, _, stderr) =>
      resolve({ error, status: 0, stderr }),
    ),
  );
  return job.finish(outcome, open);
}
