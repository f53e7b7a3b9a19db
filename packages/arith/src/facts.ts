import { type Expr, exprEquals } from "@residua/ir-core";
import type { Integer } from "./integer.js";
import type { Sum } from "./sum.js";

/** Both ends are included. An open end is infinite. */
export interface Bounds {
  readonly min: Integer;
  readonly max: Integer;
}

/** The value is `modulus * k + residue` for some integer `k`. A modulus of 0 means a constant. */
export interface Congruence {
  readonly modulus: Integer;
  readonly residue: Integer;
}

/** A list that shares its tail, newest first. */
export interface Chain<A> {
  readonly head: A;
  readonly tail: Chain<A> | undefined;
}

/** What is known of one atom. A condition is an atom too: its bounds are 1 where it holds, and 0 where it does not. */
export interface Knowledge extends Bounds {
  readonly congruence: Congruence | undefined;
  /** Sums that are at least zero, and have the atom among their terms. */
  readonly inequalities: Chain<Sum> | undefined;
  /** Conditions that hold and mention the atom, for the prover. */
  readonly conditions: Chain<Expr> | undefined;
}

interface Entry extends Knowledge {
  readonly atom: Expr;
  /** The entry that this one hides: an older one about the same atom, or one about another with the same hash. */
  readonly hidden: Entry | undefined;
}

/** Answers that hold under one set of facts. */
interface Memo {
  readonly bounds: Map<Expr, Bounds>;
  readonly sums: Map<Expr, Sum>;
}

const NOTHING: Knowledge = {
  min: -Infinity,
  max: Infinity,
  congruence: undefined,
  inequalities: undefined,
  conditions: undefined,
};

/** Variables that share a name share a hash, so they are told apart by identity. */
const keyOf = (atom: Expr): Expr | number => (atom.kind === "variable" ? atom : atom.hash);

/** The first `most` items. Reading only the newest keeps a query's cost apart from the size of the scope. */
export function newest<A>(chain: Chain<A> | undefined, most: number): A[] {
  const items: A[] = [];
  for (let link = chain; link && items.length < most; link = link.tail) items.push(link.head);
  return items;
}

/** What holds at one place in a program, filed by atom. It stores facts and draws no conclusions from them. */
export class Facts {
  private readonly entries = new Map<Expr | number, Entry>();
  private readonly trail: Entry[] = [];
  private answers: Memo | undefined;

  about(atom: Expr): Knowledge {
    let entry = this.entries.get(keyOf(atom));
    while (entry && entry.atom !== atom && !exprEquals(entry.atom, atom)) entry = entry.hidden;
    return entry ?? NOTHING;
  }

  /** Replaces the given parts of what is known of `atom`, until the scope ends. */
  record(atom: Expr, news: Partial<Knowledge>): void {
    const known = this.about(atom);
    const entry: Entry = {
      min: news.min ?? known.min,
      max: news.max ?? known.max,
      congruence: news.congruence ?? known.congruence,
      inequalities: news.inequalities ?? known.inequalities,
      conditions: news.conditions ?? known.conditions,
      atom,
      hidden: this.entries.get(keyOf(atom)),
    };
    this.entries.set(keyOf(atom), entry);
    this.trail.push(entry);
    this.answers = undefined;
  }

  /** Emptied whenever the facts change. */
  get memo(): Memo {
    this.answers ??= { bounds: new Map(), sums: new Map() };
    return this.answers;
  }

  mark(): number {
    return this.trail.length;
  }

  /** Forgets everything recorded since `mark`. */
  restore(mark: number): void {
    while (this.trail.length > mark) {
      const { atom, hidden } = this.trail.pop()!;
      if (hidden) this.entries.set(keyOf(atom), hidden);
      else this.entries.delete(keyOf(atom));
      this.answers = undefined;
    }
  }

  scoped<A>(work: () => A): A {
    const mark = this.mark();
    try {
      return work();
    } finally {
      this.restore(mark);
    }
  }
}
