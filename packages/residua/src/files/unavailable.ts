// What `#files` is outside Node.
import { ResiduaError } from "@residua/runtime";
import type * as Files from "./index.js";

function unavailable(path: string | URL): never {
  throw new ResiduaError(`the path ${path} can be used only in Node: here, pass or take the bytes`);
}

export const readWholeFile: typeof Files.readWholeFile = unavailable;
export const writeFileAtomically: typeof Files.writeFileAtomically = unavailable;
