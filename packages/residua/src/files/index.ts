// What `#files` is in Node. Elsewhere it is unavailable.ts.
import { randomUUID } from "node:crypto";
import {
  closeSync,
  fchmodSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { ResiduaError } from "@residua/runtime";

function explained<A>(action: string, work: () => A): A {
  try {
    return work();
  } catch (error) {
    throw new ResiduaError(`cannot ${action}: ${(error as Error).message}`);
  }
}

export const readWholeFile = (path: string | URL): Uint8Array => explained(`read ${path}`, () => readFileSync(path));

/**
 * The bytes reach the disk under another name first, so `place` is always the old file or the whole new one.
 * As with a plain write, a link is followed, and a file that is replaced keeps its permissions.
 */
export function writeFileAtomically(place: string | URL, bytes: Uint8Array): void {
  explained(`write ${place}`, () => {
    const old = statSync(place, { throwIfNoEntry: false });
    if (old && !old.isFile()) throw new Error("it is there already, and is no plain file");
    const path = old ? realpathSync(place) : place instanceof URL ? fileURLToPath(place) : place;
    mkdirSync(dirname(path), { recursive: true });
    const draft = `${path}.${randomUUID()}.part`;
    const file = openSync(draft, "wx");
    try {
      try {
        if (old) fchmodSync(file, old.mode);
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
