/** Hands out distinct names: the hint itself while it is free, then `hint_2`, `hint_3`, and so on. */
export class Names {
  private readonly taken: Set<string>;
  private readonly counts = new Map<string, number>();

  constructor(taken: Iterable<string> = []) {
    this.taken = new Set(taken);
  }

  fresh(hint: string): string {
    let count = this.counts.get(hint) ?? 1;
    let name = hint;
    while (this.taken.has(name)) name = `${hint}_${++count}`;
    this.counts.set(hint, count);
    this.taken.add(name);
    return name;
  }
}
