export interface Timing {
  readonly pass: string;
  readonly ms: number;
}

/** Adds up the time of each pass, without that of the passes that it runs. */
export class Stopwatch {
  private readonly totals = new Map<string, number>();
  private innerMs = 0;

  readonly timed = <A>(pass: string, work: () => A): A => {
    const outerMs = this.innerMs;
    this.innerMs = 0;
    this.totals.set(pass, this.totals.get(pass) ?? 0);
    const start = performance.now();
    const result = work();
    const ms = performance.now() - start;
    this.totals.set(pass, this.totals.get(pass)! + ms - this.innerMs);
    this.innerMs = outerMs + ms;
    return result;
  };

  /** In the order that they first ran. */
  get timings(): Timing[] {
    return Array.from(this.totals, ([pass, ms]) => ({ pass, ms }));
  }
}
