import type { ChoiceTree } from "./choices.js";

type Path = readonly number[];

const nodeAt = (tree: ChoiceTree, path: Path): ChoiceTree | undefined =>
  path.reduce<ChoiceTree | undefined>((node, index) => node?.children[index], tree);

function replaced(tree: ChoiceTree, [index, ...rest]: Path, node: ChoiceTree): ChoiceTree {
  if (index === undefined) return node;
  return { ...tree, children: tree.children.with(index, replaced(tree.children[index]!, rest, node)) };
}

/** It falls whenever a tree gets simpler. */
const complexity = ({ values, children }: ChoiceTree): number =>
  values.reduce((total, value) => total + Math.log2(1 + value), 1) +
  children.reduce((total, child) => total + complexity(child), 0);

const nearestWithLabel = (node: ChoiceTree, label: string): ChoiceTree[] =>
  node.children.flatMap((child) => (child.label === label ? [child] : nearestWithLabel(child, label)));

function* simplerThan(node: ChoiceTree): Generator<ChoiceTree> {
  yield { label: node.label, values: [], children: [] };
  if (node.label === "list")
    for (let i = node.children.length - 1; i >= 0; i--) yield { ...node, children: node.children.toSpliced(i, 1) };
  else yield* nearestWithLabel(node, node.label);
  for (const [i, value] of node.values.entries())
    for (const smaller of new Set([0, value >> 1, value - 1]))
      if (smaller >= 0 && smaller < value) yield { ...node, values: node.values.with(i, smaller) };
}

export interface Shrinking {
  /** The choices that a generator really makes when it replays `tree`. */
  readonly replay: (tree: ChoiceTree) => ChoiceTree;
  readonly fails: (tree: ChoiceTree) => Promise<boolean>;
  readonly maxAttempts: number;
}

/** A simpler tree that still fails. It tries the largest parts first. */
export async function shrink(failing: ChoiceTree, { replay, fails, maxAttempts }: Shrinking): Promise<ChoiceTree> {
  let best = failing;
  let attempts = 0;
  const improve = async (path: Path): Promise<boolean> => {
    const node = nodeAt(best, path);
    const toBeat = complexity(best);
    for (const simpler of node ? simplerThan(node) : []) {
      const candidate = replay(replaced(best, path, simpler));
      if (complexity(candidate) >= toBeat || attempts++ >= maxAttempts || !(await fails(candidate))) continue;
      best = candidate;
      return true;
    }
    return false;
  };
  for (let before: ChoiceTree | undefined; before !== best; ) {
    before = best;
    const paths: Path[] = [[]];
    for (const path of paths) {
      if (attempts >= maxAttempts) return best;
      while (await improve(path));
      for (const index of nodeAt(best, path)?.children.keys() ?? []) paths.push([...path, index]);
    }
  }
  return best;
}
