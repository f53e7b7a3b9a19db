// Work that only one branch reads moves into that branch. The blocks of a function form a tree, and each pure binding
// goes to the deepest block that holds all its readers. Bindings are placed last to first, so a chain moves as a whole.
import {
  type Atom,
  atomsOf,
  type Binding,
  type Block,
  blocksOf,
  descend,
  type Func,
  type Local,
  type Module,
  runWork,
  type Term,
  type Work,
  withBlocks,
} from "@residua/ir-core";

interface Place {
  readonly parent: Place | undefined;
  readonly depth: number;
  /** The body of the innermost function around it. Nothing moves into a function, which may be called many times. */
  readonly body: Place | undefined;
  /** What has moved here, last first. */
  readonly arrivals: Binding[];
}

const isMovable = ({ kind }: Term) => kind === "op" || kind === "tuple" || kind === "project" || kind === "construct";

function commonAncestor(first: Place, second: Place): Place {
  let [a, b] = [first, second];
  while (a !== b) {
    if (a.depth >= b.depth) a = a.parent!;
    else b = b.parent!;
  }
  return a;
}

class Sinker {
  private readonly places = new Map<Block, Place>();
  /** For each movable binding, the block that it is in, and the deepest that holds all its readers so far. */
  private readonly homes = new Map<Local, { readonly origin: Place; readers?: Place }>();
  private readonly moved = new Set<Local>();

  run(fn: Func): Func {
    runWork(this.place(fn.body, undefined, true));
    return this.moved.size === 0 ? fn : { ...fn, body: runWork(this.rebuild(fn.body)) };
  }

  private noteRead(atom: Atom, at: Place): void {
    const home = atom.kind === "local" ? this.homes.get(atom) : undefined;
    if (!home || home.readers === home.origin) return;
    let place = at;
    while (place.body && place.body.depth > home.origin.depth) place = place.body.parent!;
    home.readers = home.readers ? commonAncestor(home.readers, place) : place;
  }

  private *place(block: Block, parent: Place | undefined, isBody: boolean): Work<void> {
    const here = { parent, depth: (parent?.depth ?? 0) + 1, body: parent?.body, arrivals: [] };
    if (isBody) here.body = here;
    this.places.set(block, here);
    const lastBranch = block.bindings.findLastIndex(({ term }) => term.kind === "if" || term.kind === "match");
    for (let i = 0; i < lastBranch; i++) {
      const { local, term } = block.bindings[i]!;
      if (isMovable(term)) this.homes.set(local, { origin: here });
    }
    this.noteRead(block.result, here);
    for (const binding of block.bindings.toReversed()) {
      const { local, term } = binding;
      const destination = this.homes.get(local)?.readers ?? here;
      if (destination !== here) {
        destination.arrivals.push(binding);
        this.moved.add(local);
      }
      if (this.homes.size > 0) for (const atom of atomsOf(term)) this.noteRead(atom, destination);
      for (const nested of blocksOf(term)) yield* descend(this.place(nested, here, term.kind === "lambda"));
    }
  }

  private *rebuild(block: Block): Work<Block> {
    const bindings = this.places.get(block)!.arrivals.toReversed();
    for (const binding of block.bindings) {
      if (this.moved.has(binding.local)) continue;
      const blocks: Block[] = [];
      for (const nested of blocksOf(binding.term)) blocks.push(yield* descend(this.rebuild(nested)));
      bindings.push(blocks.length > 0 ? { ...binding, term: withBlocks(binding.term, blocks) } : binding);
    }
    return { bindings, result: block.result };
  }
}

/** Moves each operator into the branch that alone reads it, so that it is skipped when the other is taken. */
export const sinkIntoBranches = (module: Module): Module => ({
  ...module,
  functions: new Map([...module.functions].map(([name, fn]) => [name, new Sinker().run(fn)])),
});
