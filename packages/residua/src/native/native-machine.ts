import { alignUp, governed, type Machine, ResiduaError, refuseDisposed } from "@residua/runtime";
import { type Handle, loadAddon, STATUS } from "./addon.js";
import { node } from "./node-modules.js";

export interface NativeImage {
  readonly threads: number;
  readonly constantBytes: number;
  readonly workspaceBytes: number;
  readonly flushDenormals: boolean;
}

const MIB = 2 ** 20;

/** The longest view that Node 20 makes, or the memory that there is: past that, the system would kill the process. */
function memoryLimit(): number {
  const available = Math.min(node("os").totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  return Math.min(4095, Math.floor(available / MIB)) * MIB;
}

export class NativeMachine implements Machine {
  bytes: Uint8Array = new Uint8Array(0);
  readonly constantsOffset = 0;
  readonly workspaceOffset: number;
  readonly base: number;
  readonly threads: number;
  private readonly views: ArrayBuffer[] = [];
  private handle: Handle | undefined;

  constructor(library: string, { threads, constantBytes, workspaceBytes, flushDenormals }: NativeImage) {
    this.workspaceOffset = alignUp(constantBytes);
    const [needed, limit] = [Math.max(1, this.workspaceOffset + workspaceBytes), memoryLimit()];
    if (needed > limit)
      throw new ResiduaError(
        `out of memory: the program needs ${Math.ceil(needed / MIB)} MiB, and at most ${limit / MIB} can be had`,
      );
    try {
      this.handle = loadAddon().open(library, threads, this.workspaceOffset, needed, limit, Number(flushDenormals));
      this.extendView(0);
    } catch (error) {
      throw new ResiduaError(`compiled C could not be loaded: ${(error as Error).message}`);
    }
    this.base = this.handle.base;
    this.threads = this.handle.threads;
  }

  private extendView(bytes: number): boolean {
    const view = this.handle && loadAddon().view(this.handle, bytes);
    if (!view) return false;
    this.views.push(view);
    this.bytes = new Uint8Array(view);
    return true;
  }

  entry(name: string): () => boolean {
    const run = this.handle && loadAddon().entry(this.handle, `residua_run_${name}`);
    if (!run) throw new ResiduaError(`the library exports no function ${name}`);
    const checked = () => {
      if (!this.handle) refuseDisposed("program");
      const status = run();
      if (status === undefined) return true;
      if (status & STATUS.grew) this.extendView(0);
      return (status & STATUS.aborted) === 0;
    };
    const setAlone = (alone: boolean) => loadAddon().setAlone(this.handle!, Number(alone));
    return this.threads > 1 ? governed(checked, setAlone, () => performance.now()) : checked;
  }

  reserve(bytes: number): boolean {
    const end = this.workspaceOffset + bytes;
    return end <= this.bytes.length || this.extendView(end);
  }

  /** Views that are kept become empty, which shows a late use where zeros would hide it. */
  dispose(): void {
    for (const view of this.views.splice(0)) loadAddon().detach(view);
    if (this.handle) loadAddon().close(this.handle);
    this.handle = undefined;
  }
}
