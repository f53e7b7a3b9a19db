// The workers that all wasm machines share. They are lent to one machine at a time, and stay inside its module, spinning
// and then sleeping, until its lease changes. So a steady run sends no message, and a caller never waits for one.
import { builtin, hasWebWorkers } from "./platform.js";

/** A machine, as the workers know it. */
export interface Tenant {
  readonly module: WebAssembly.Module;
  readonly memory: WebAssembly.Memory;
  readonly threads: number;
  /** Ends the current lease, and makes `lease` the one that holds. */
  readonly renew: (lease: number) => void;
}

interface PoolWorker {
  readonly started: Promise<void>;
  readonly tenants: Set<number>;
  postMessage(message: unknown): void;
  terminate(): void;
}

/** Text, and not a function turned into text, which a minifier would break. */
const WORKER_SOURCE = `
const instances = new Map();
function receive({ id, module, memory, thread, lease }) {
  if (module) {
    const env = { memory, reserve: () => 0, clock: () => performance.now() };
    instances.set(id, new WebAssembly.Instance(module, { env }).exports);
  }
  if (!thread) return instances.delete(id);
  try {
    instances.get(id)["pool:serve"](thread, lease);
  } catch {
    instances.get(id)["pool:fail"]();
  }
}`;

/** An idle worker never collects garbage. Once the workers have let go of this much memory, they are replaced. */
const ABANDONED_LIMIT = 64 * 2 ** 20;

function startNodeWorker({ Worker }: typeof import("node:worker_threads")): PoolWorker {
  const source = `${WORKER_SOURCE};process.getBuiltinModule("node:worker_threads").parentPort.on("message", receive)`;
  const worker = new Worker(source, { eval: true, execArgv: [], env: {}, stdout: true, stderr: true });
  // A worker that could not start has claimed no task, so the others do its share.
  worker.on("error", () => {});
  worker.unref();
  return {
    started: Promise.resolve(),
    tenants: new Set(),
    postMessage: (message) => worker.postMessage(message),
    terminate: () => void worker.terminate(),
  };
}

function startWebWorker(): PoolWorker {
  const source = `${WORKER_SOURCE};onmessage = () => { onmessage = (event) => receive(event.data); postMessage(0) }`;
  const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  const worker = new Worker(url);
  let settle = () => {};
  const pooled: PoolWorker = {
    started: new Promise<void>((resolve) => {
      settle = resolve;
    }).then(() => URL.revokeObjectURL(url)),
    tenants: new Set(),
    postMessage: (message) => worker.postMessage(message),
    terminate: () => {
      worker.terminate();
      settle();
    },
  };
  // Chromium holds back messages to a new worker until a later turn of the event loop, so only a reply shows it is ready.
  worker.onmessage = settle;
  worker.postMessage(0);
  worker.onerror = () => {
    pool.refuse();
    settle();
  };
  return pooled;
}

class WorkerPool {
  private workers: PoolWorker[] = [];
  private readonly ids = new Map<Tenant, number>();
  private counter = 0;
  private abandonedBytes = 0;
  private refused = false;
  current: Tenant | undefined;

  /** How many of `threads` there are, counting the caller's. */
  granted(threads: number): number {
    return this.refused ? 1 : threads;
  }

  /** A content security policy, or Node's permissions, may forbid workers. */
  refuse(): void {
    this.refused = true;
    this.retire();
  }

  /** Starts workers until there are enough for `threads`. */
  start(threads: number): Promise<void> {
    const nodeWorkers = builtin("node:worker_threads");
    if (!nodeWorkers && !hasWebWorkers()) this.refuse();
    try {
      while (this.workers.length < this.granted(threads) - 1)
        this.workers.push(nodeWorkers ? startNodeWorker(nodeWorkers) : startWebWorker());
    } catch {
      this.refuse();
    }
    return Promise.all(this.workers.map((worker) => worker.started)).then(() => {});
  }

  lend(tenant: Tenant): void {
    this.recall();
    this.start(tenant.threads);
    const lease = ++this.counter | 0;
    const id = this.ids.get(tenant) ?? this.counter;
    this.ids.set(tenant, id);
    tenant.renew(lease);
    this.current = tenant;
    for (const [i, worker] of this.workers.slice(0, tenant.threads - 1).entries()) {
      const introduction = worker.tenants.has(id) ? {} : { module: tenant.module, memory: tenant.memory };
      worker.tenants.add(id);
      worker.postMessage({ id, thread: i + 1, lease, ...introduction });
    }
  }

  evict(tenant: Tenant): void {
    const id = this.ids.get(tenant);
    if (id === undefined) return;
    this.ids.delete(tenant);
    // Workers read no message until their lease ends.
    this.recall();
    for (const worker of this.workers) if (worker.tenants.delete(id)) worker.postMessage({ id });
    this.abandonedBytes += tenant.memory.buffer.byteLength;
    if (this.abandonedBytes > ABANDONED_LIMIT) this.retire();
  }

  private recall(): void {
    this.current?.renew(0);
    this.current = undefined;
  }

  private retire(): void {
    this.recall();
    for (const worker of this.workers) worker.terminate();
    this.workers = [];
    this.abandonedBytes = 0;
  }
}

export const pool: WorkerPool = /* @__PURE__ */ new WorkerPool();
