// What `#files` is in Node. Elsewhere it is unavailable.ts.
import { randomUUID } from "node:crypto";
import { closeSync, fsyncSync, mkdirSync, openSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { ResiduaError } from "@residua/runtime";

function explained<A>(action: string, work: () => A): A {
  try {
    return work();
  } catch (error) {
    throw new ResiduaError(`cannot ${action}: ${(error as Error).message}`);
  }
}

export const readWholeFile = (path: string): Uint8Array => explained(`read ${path}`, () => readFileSync(path));

/** The bytes reach the disk under another name first, so `path` is always the old file or the whole new one. */
export function writeFileAtomically(path: string, bytes: Uint8Array): void {
  explained(`write ${path}`, () => {
    mkdirSync(dirname(path), { recursive: true });
    const draft = `${path}.${randomUUID()}.part`;
    const file = openSync(draft, "wx");
    try {
      try {
        writeFileSync(file, bytes);
        fsyncSync(file);
      } finally {
        closeSync(file);
      }
      renameSync(draft, path);
    } finally {
      rmSync(draft, { force: true });
    }
  });
}
