import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

export type Files = Iterable<readonly [string, string | Uint8Array]>;

export function writeFiles(folder: string, files: Files): string {
  for (const [name, contents] of files) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), contents);
  }
  return folder;
}

/** A folder outside the workspace, which goes when the test ends. */
export function folderWith(...files: Files[]): string {
  const folder = mkdtempSync(join(tmpdir(), "residua-platforms-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const group of files) writeFiles(folder, group);
  return folder;
}
