import {
  appendFileSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  renameSync,
  rmdirSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { Failure, onFile } from "./failure.js";
import { gathered } from "./terminal.js";

export type Content = Uint8Array | string | Iterable<string>;

function write(path: string, content: Content): void {
  const whole = typeof content === "string" || content instanceof Uint8Array;
  writeFileSync(path, whole ? content : "");
  if (!whole) for (const text of gathered(content)) appendFileSync(path, text);
}

function writeThenRename(folder: string, files: ReadonlyMap<string, Content>): void {
  const staging = mkdtempSync(join(folder, ".residua-"));
  try {
    for (const [name, content] of files) write(join(staging, name), content);
    for (const name of files.keys()) renameSync(join(staging, name), join(folder, name));
  } finally {
    rmSync(staging, { recursive: true });
  }
}

/** No file gets its name until all are written in full, and nothing else in the folder is touched. */
export function writeFiles(folder: string, files: ReadonlyMap<string, Content>): void {
  // With a listener, a signal waits for the event loop, by when the files are in place.
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.kill(process.pid, signal));
  onFile(folder, () => {
    for (const name of files.keys())
      if (lstatSync(join(folder, name), { throwIfNoEntry: false })?.isDirectory())
        throw new Failure(`${join(folder, name)}: a folder is in the way`);
    const firstMade = mkdirSync(resolve(folder), { recursive: true });
    try {
      writeThenRename(folder, files);
    } catch (error) {
      for (let made = resolve(folder); firstMade && made.startsWith(firstMade); made = dirname(made)) rmdirSync(made);
      throw error;
    }
  });
}
