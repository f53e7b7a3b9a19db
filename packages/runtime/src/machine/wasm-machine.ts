import { ResiduaError } from "../error.js";
import { refuseDisposed } from "../program.js";
import { governed } from "./governor.js";
import type { Machine } from "./machine.js";
import { mayWait } from "./platform.js";
import { allocateMemory, growMemory } from "./wasm-memory.js";
import { pool, type Tenant } from "./workers.js";

/** What `emitWasm` of `@residua/codegen-wasm` gives. */
export interface WasmImage {
  readonly code: Uint8Array<ArrayBuffer>;
  readonly shared: boolean;
  readonly memoryFlagsAt: number;
  readonly constantsOffset: number;
  readonly workspaceOffset: number;
  readonly workspaceBytes: number;
  readonly threads: number;
}

type Exports = Readonly<Record<string, (...args: number[]) => number>>;

const UNSHARED_FLAGS = 1;
const NO_BYTES = /* @__PURE__ */ new Uint8Array(0);
const clock = () => (globalThis.performance ?? Date).now();

/** Takes a machine that was never disposed of away from the workers, which would keep its memory for ever. */
let forgotten: FinalizationRegistry<Tenant> | undefined;

/** Made apart from the machine, so that the pool holds nothing that keeps the machine alive. */
function tenantOf(module: WebAssembly.Module, memory: WebAssembly.Memory, threads: number): Tenant {
  const env = { memory, reserve: () => 0, clock };
  const exports = new WebAssembly.Instance(module, { env }).exports as Exports;
  exports["pool:open"]!(threads, Number(mayWait(memory)));
  return { module, memory, threads, renew: exports["pool:lease"]! };
}

class WasmMachine implements Machine {
  bytes: Uint8Array;
  readonly constantsOffset: number;
  readonly workspaceOffset: number;
  readonly base = 0;
  private readonly wantedThreads: number;
  /** Emptied at disposal, so that an entry that is kept holds no memory. */
  private readonly entries: (() => number)[] = [];
  private live: { memory: WebAssembly.Memory; exports: Exports; tenant: Tenant | undefined } | undefined;

  constructor(image: WasmImage, { memory, threads }: Preparation, module: WebAssembly.Module) {
    this.bytes = new Uint8Array(memory.buffer);
    this.constantsOffset = image.constantsOffset;
    this.workspaceOffset = image.workspaceOffset;
    this.wantedThreads = threads;
    const env = { memory, clock, reserve: (bytes: number) => this.reserve(bytes) };
    const exports = new WebAssembly.Instance(module, { env }).exports as Exports;
    const tenant = this.threads > 1 ? tenantOf(module, memory, threads) : undefined;
    this.live = { memory, exports, tenant };
    if (!tenant) return;
    forgotten ??= new FinalizationRegistry((orphan) => pool.evict(orphan));
    forgotten.register(this, tenant, this);
  }

  get threads(): number {
    return pool.granted(this.wantedThreads);
  }

  entry(name: string): () => boolean {
    const exported = this.live?.exports[name];
    if (!exported) throw new ResiduaError(`the module exports no function ${name}`);
    const tenantless = !this.live?.tenant;
    const run = this.entryAt(this.entries.push(exported) - 1, tenantless);
    return tenantless ? run : governed(run, (alone) => this.live!.exports["pool:alone"]!(Number(alone)), clock);
  }

  private entryAt(position: number, tenantless: boolean): () => boolean {
    return () => {
      const { live } = this;
      if (!live) refuseDisposed("program");
      if (!tenantless && pool.current !== live.tenant) pool.lend(live.tenant!);
      try {
        return this.entries[position]!() !== 0;
      } catch (error) {
        // Tasks of the broken call may still be running, so nothing else can safely use this memory.
        if (!tenantless) this.dispose();
        throw new ResiduaError(`the compiled code failed: ${(error as Error).message}`);
      }
    };
  }

  reserve(bytes: number): boolean {
    const end = this.workspaceOffset + bytes;
    if (end <= this.bytes.length) return true;
    if (!this.live || this.bytes.buffer instanceof ArrayBuffer || !growMemory(this.live.memory, end)) return false;
    this.bytes = new Uint8Array(this.live.memory.buffer);
    return true;
  }

  dispose(): void {
    if (this.live?.tenant) pool.evict(this.live.tenant);
    forgotten?.unregister(this);
    this.live = undefined;
    this.entries.length = 0;
    this.bytes = NO_BYTES;
  }
}

interface Preparation {
  readonly memory: WebAssembly.Memory;
  readonly code: Uint8Array<ArrayBuffer>;
  readonly threads: number;
  readonly ready: Promise<void>;
}

function prepare(image: WasmImage): Preparation {
  const { memory, shared } = allocateMemory(image.workspaceOffset + image.workspaceBytes, image.shared);
  const code = shared === image.shared ? image.code : image.code.with(image.memoryFlagsAt, UNSHARED_FLAGS);
  const threads = shared ? image.threads : 1;
  return { memory, code, threads, ready: threads > 1 ? pool.start(threads) : Promise.resolve() };
}

/** The machine can run at once: until its workers are ready, the caller does their share. */
export function createWasmMachine(image: WasmImage): Machine {
  const prepared = prepare(image);
  return new WasmMachine(image, prepared, new WebAssembly.Module(prepared.code));
}

/** Compiles off the caller's thread, and waits for the workers: a page starts them only while its event loop turns. */
export async function loadWasmMachine(image: WasmImage): Promise<Machine> {
  const prepared = prepare(image);
  const [module] = await Promise.all([WebAssembly.compile(prepared.code), prepared.ready]);
  return new WasmMachine(image, prepared, module);
}
