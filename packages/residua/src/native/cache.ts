// Compiled libraries, kept between processes. A file is named by its key and by the digest of its contents, and appears
// by a rename: so neither a race nor damage on disk can have wrong code loaded.
import { node } from "./node-modules.js";

const MOST_BYTES = 256 * 2 ** 20;
const MOST_FILES = 1000;
const ABANDONED_AFTER_MS = 24 * 3600 * 1000;
const ENTRY = /^[0-9a-f]{32}-[0-9a-f]{32}\.so$/;
const SCRATCH = "residua-build-";

export function digest(contents: string | Uint8Array): string {
  return node("crypto").createHash("sha256").update(contents).digest("hex").slice(0, 32);
}

/** A cache is a convenience, so whatever goes wrong with it only makes it a miss. */
function tolerating<A>(work: () => A): A | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** A folder that anyone else can write to is not trusted with code. */
function privateFolder(): string {
  const [fs, path] = [node("fs"), node("path")];
  const folder = path.resolve(
    process.env.XDG_CACHE_HOME || path.join(node("os").homedir(), ".cache"),
    "residua",
    "c-1",
  );
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const { uid, mode } = fs.statSync(folder);
  if (uid !== process.getuid?.() || (mode & 0o022) !== 0) throw new Error(`${folder} is not private`);
  return folder;
}

export function findCached(key: string): string | undefined {
  const fs = node("fs");
  return tolerating(() => {
    const folder = privateFolder();
    for (const name of fs.readdirSync(folder).filter((name) => name.startsWith(key))) {
      const file = node("path").join(folder, name);
      if (name === tolerating(() => `${key}-${digest(fs.readFileSync(file))}.so`)) {
        tolerating(() => fs.utimesSync(file, new Date(), new Date()));
        return file;
      }
      fs.rmSync(file, { recursive: true, force: true });
    }
    return undefined;
  });
}

/** A new folder to compile in: beside the cache if that can be written, so that the result can be renamed into it. */
export function makeScratchFolder(): string {
  const within = (parent: string) => node("fs").mkdtempSync(node("path").join(parent, SCRATCH));
  return tolerating(() => within(privateFolder())) ?? within(node("os").tmpdir());
}

/** Removes the libraries that were used longest ago, and what killed processes left behind. */
function trim(folder: string): void {
  const fs = node("fs");
  const files = fs.readdirSync(folder).flatMap((name) => {
    const file = node("path").join(folder, name);
    const status = fs.statSync(file, { throwIfNoEntry: false });
    return status ? [{ name, file, size: status.size, used: status.mtimeMs }] : [];
  });
  let [bytes, count] = [0, 0];
  for (const { name, file, size, used } of files.sort((a, b) => b.used - a.used)) {
    if (ENTRY.test(name)) [bytes, count] = [bytes + size, count + 1];
    const surplus = ENTRY.test(name) && count > 1 && (bytes > MOST_BYTES || count > MOST_FILES);
    const abandoned = name.startsWith(SCRATCH) && Date.now() - used > ABANDONED_AFTER_MS;
    if (surplus || abandoned) fs.rmSync(file, { recursive: true, force: true });
  }
}

/** Moves a library into the cache if it can, and says where it is now. */
export function storeCached(key: string, library: string): string {
  const fs = node("fs");
  const stored = tolerating(() => {
    const file = node("path").join(privateFolder(), `${key}-${digest(fs.readFileSync(library))}.so`);
    fs.renameSync(library, file);
    return file;
  });
  if (stored) tolerating(() => trim(privateFolder()));
  return stored ?? library;
}
