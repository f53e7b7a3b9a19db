import { ResiduaError } from "@residua/runtime";
import { addonSource } from "./addon-source.js";
import { withLibrary } from "./c-compiler.js";
import type { CpuName } from "./cpus.js";

export interface Handle {
  readonly base: number;
  readonly threads: number;
}

/** The bits of what an entry gives. It gives nothing at all after an ordinary run, which is quickest. */
export const STATUS = { aborted: 1, grew: 2 } as const;

export interface Addon {
  readonly cpu: CpuName;
  /** Missing, or not positive, where the system does not say. */
  readonly l1Bytes?: number;
  readonly l2Bytes?: number;
  open(path: string, threads: number, workspace: number, bytes: number, limit: number, flushes: number): Handle;
  entry(handle: Handle, symbol: string): (() => number | undefined) | undefined;
  /** Unless `alone` is 0, the caller runs every task itself. */
  setAlone(handle: Handle, alone: number): void;
  /** All the usable memory, once there are at least `bytes` of it. */
  view(handle: Handle, bytes: number): ArrayBuffer | undefined;
  detach(view: ArrayBuffer): void;
  close(handle: Handle): void;
}

let loaded: Addon | undefined;

export function loadAddon(): Addon {
  loaded ??= withLibrary({ text: addonSource(), flags: ["-O1", "-pthread"] }, (path) => {
    const module = { exports: {} };
    try {
      process.dlopen(module, path);
    } catch (error) {
      throw new ResiduaError(`compiled C could not be loaded: ${(error as Error).message}`);
    }
    return module.exports as Addon;
  });
  return loaded;
}
