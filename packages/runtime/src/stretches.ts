export interface Stretch {
  readonly start: number;
  readonly end: number;
}

const lengthOf = ({ start, end }: Stretch): number => end - start;

/** Hands out stretches of a range of addresses: the smallest gap that fits, with neighbours joined as they are freed. */
export class Stretches {
  /** In order, below `end`, and never touching. */
  private readonly gaps: Stretch[] = [];

  /** Nothing from `end` on is taken. */
  constructor(public end = 0) {}

  takeAtEnd(bytes: number): Stretch {
    this.end += bytes;
    return { start: this.end - bytes, end: this.end };
  }

  take(bytes: number): Stretch {
    let best: Stretch | undefined;
    for (const gap of this.gaps) if (lengthOf(gap) >= bytes && (!best || lengthOf(gap) < lengthOf(best))) best = gap;
    if (!best) return this.takeAtEnd(bytes);
    const end = best.start + bytes;
    this.gaps.splice(this.gaps.indexOf(best), 1, ...(end < best.end ? [{ start: end, end: best.end }] : []));
    return { start: best.start, end };
  }

  free({ start, end }: Stretch): void {
    if (start === end) return;
    const at = this.gaps.findLastIndex((gap) => gap.start < start) + 1;
    const before = this.gaps[at - 1]?.end === start ? this.gaps[at - 1] : undefined;
    const after = this.gaps[at]?.start === end ? this.gaps[at] : undefined;
    const joined = { start: before?.start ?? start, end: after?.end ?? end };
    this.gaps.splice(before ? at - 1 : at, (before ? 1 : 0) + (after ? 1 : 0), joined);
    if (joined.end === this.end) this.end = this.gaps.pop()!.start;
  }
}
