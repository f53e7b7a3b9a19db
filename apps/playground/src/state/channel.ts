import { signal } from "@preact/signals";
import type { Reply } from "../protocol.js";
import type { Methods } from "../worker/index.js";

type Message = Reply<unknown> | "ready";
type Answer<Name extends keyof Methods> = Awaited<ReturnType<Methods[Name]>>;

/** A call that nobody wants any more may still take this long in all. A new worker starts cold, so a short wait is cheaper. */
const PATIENCE_MS = 1000;
const [MOST_SAMPLES, SAMPLING_MS] = [12, 1000];
const BROKEN = { problem: { message: "The compiler could not be started. Reload the page." } };
const STOPPED = { problem: { message: "Stopped." } };

/** A worker that takes one call at a time, and is replaced if it is stuck in one. */
export class Channel {
  readonly busy = signal(false);
  private worker!: Worker;
  private started = this.start();
  private receive: (message: Message) => void = () => {};
  private queue: Promise<unknown> = Promise.resolve();

  private next(): Promise<Message> {
    return new Promise((resolve) => {
      this.receive = resolve;
    });
  }

  private async start(): Promise<Message> {
    // Inline, so that it is fetched once however many workers are started, and apart from the editor.
    const script = await import("../worker/index.ts?worker&inline").catch(() => undefined);
    if (!script) return BROKEN;
    this.worker = new script.default();
    this.worker.onmessage = ({ data }) => this.receive(data);
    this.worker.onerror = () => this.receive(BROKEN);
    return this.next();
  }

  private replace(): void {
    this.worker.onmessage = null;
    this.worker.terminate();
    this.receive(STOPPED);
    this.started = this.start();
  }

  private async send(method: keyof Methods, args: unknown[], wanted: AbortSignal): Promise<Reply<unknown>> {
    const start = await this.started;
    if (start !== "ready") return start;
    if (wanted.aborted) return STOPPED;
    const deadline = performance.now() + PATIENCE_MS;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const abandon = () => {
      timer = setTimeout(() => this.replace(), deadline - performance.now());
    };
    wanted.addEventListener("abort", abandon);
    this.busy.value = true;
    this.worker.postMessage({ method, args });
    const reply = await this.next();
    wanted.removeEventListener("abort", abandon);
    clearTimeout(timer);
    this.busy.value = false;
    return reply as Reply<unknown>;
  }

  /** Settles when the calls made so far have been answered. */
  get idle(): Promise<unknown> {
    return this.queue;
  }

  /** Once `wanted` is aborted, the reply means nothing. */
  call<Name extends keyof Methods>(
    wanted: AbortSignal,
    method: Name,
    ...args: Parameters<Methods[Name]>
  ): Promise<Reply<Answer<Name>>> {
    const reply = this.queue.then(() => this.send(method, args, wanted));
    this.queue = reply;
    return reply as Promise<Reply<Answer<Name>>>;
  }

  /** Takes a timing in short slices, so that an edit never waits for the whole of it. */
  async sample<Name extends "measure" | "profile">(
    wanted: AbortSignal,
    method: Name,
    ...args: Parameters<Methods[Name]>
  ): Promise<Reply<Answer<Name>[]>> {
    const [samples, deadline] = [[] as Answer<Name>[], performance.now() + SAMPLING_MS];
    do {
      const reply = await this.call(wanted, method, ...args);
      if ("problem" in reply) return reply;
      samples.push(reply.value);
    } while (samples.length < MOST_SAMPLES && performance.now() < deadline);
    return { value: samples };
  }
}

// Two, so that the stages and the editor's errors still come while a program runs.
export const runner: Channel = new Channel();
export const inspector: Channel = new Channel();
