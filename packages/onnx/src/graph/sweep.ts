import { type Atom, atomsOf, type Binding, type Block, blocksOf, withBlocks } from "@residua/ir-core";

/** Drops the bindings that nothing uses, most of them shape arithmetic. An imported graph has no effects to keep. */
export function sweep(block: Block, used: Set<Atom> = new Set()): Block {
  const kept: Binding[] = [];
  used.add(block.result);
  for (const binding of block.bindings.toReversed()) {
    if (!used.has(binding.local)) continue;
    for (const atom of atomsOf(binding.term)) used.add(atom);
    const blocks = blocksOf(binding.term).map((inner) => sweep(inner, used));
    kept.push(blocks.length === 0 ? binding : { ...binding, term: withBlocks(binding.term, blocks) });
  }
  return { bindings: kept.reverse(), result: block.result };
}
