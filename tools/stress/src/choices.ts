// A generator gets all its randomness from a tree of recorded choices, in which 0 is always the simplest. Any edit of
// the tree replays to another well-typed program, so one shrinker serves every generator.

export interface ChoiceTree {
  /** Subtrees with one label can stand in for each other. */
  readonly label: string;
  readonly values: number[];
  readonly children: ChoiceTree[];
}

export type Random = () => number;

/** Uniform in [0, 1). */
export function seededRandom(seed: number): Random {
  let state = Math.imul(seed, 0x2545f491);
  return () => {
    state = (state + 0x9e3779b9) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((mixed ^ (mixed >>> 15)) >>> 0) / 2 ** 32;
  };
}

export type Weighted<A> = readonly (readonly [weight: number, item: A])[];

export class Choices {
  readonly made: ChoiceTree;

  /** With a tree it replays, and any choice that the tree lacks is 0. */
  constructor(
    private readonly source: Random | ChoiceTree | undefined,
    label = "",
  ) {
    this.made = { label, values: [], children: [] };
  }

  private choose(count: number, draw: (random: Random) => number): number {
    const { source, made } = this;
    const value = typeof source === "function" ? draw(source) : (source?.values[made.values.length] ?? 0) % count;
    made.values.push(value);
    return value;
  }

  /** Both ends are included. */
  between(least: number, most: number): number {
    const count = most - least + 1;
    return least + this.choose(count, (random) => Math.floor(random() * count));
  }

  chance(probability: number): boolean {
    return this.choose(2, (random) => Number(random() < probability)) === 1;
  }

  pick<A>(items: readonly A[]): A {
    return items[this.between(0, items.length - 1)]!;
  }

  weighted<A>(items: Weighted<A>): A {
    const index = this.choose(items.length, (random) => {
      let left = random() * items.reduce((total, [weight]) => total + weight, 0);
      return items.findIndex(([weight]) => {
        left -= weight;
        return left < 0;
      });
    });
    return items[index]![1];
  }

  /** Choices of their own for a part, so that a change to it leaves the other parts as they are. */
  part(label: string): Choices {
    const { source, made } = this;
    const part = new Choices(typeof source === "function" ? source : source?.children[made.children.length], label);
    made.children.push(part.made);
    return part;
  }

  /** Up to `most` parts, any of which the shrinker may drop. */
  several<A>(least: number, most: number, make: (choices: Choices) => A): A[] {
    const list = this.part("list");
    const { source } = list;
    const wanted = typeof source === "function" ? least + source() * (most - least + 1) : source?.children.length;
    const length = Math.min(most, Math.max(least, Math.floor(wanted ?? 0)));
    return Array.from({ length }, () => make(list.part("item")));
  }
}
