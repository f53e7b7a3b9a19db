import { descend, forEachStatement, type LoopFunction, runWork, type Work } from "@residua/ir-core";

/** Functions that start deeper chains of calls than this share one group, and so use no machine stack. */
const MOST_NESTED_CALLS = 128;

/** Parts `functions` into groups, such that calls between groups form no cycle and no long chain. */
export function callGroups(functions: readonly LoopFunction[]): LoopFunction[][] {
  const byName = new Map(functions.map((fn) => [fn.name, fn]));
  const groups: LoopFunction[][] = [];
  const tall: LoopFunction[] = [];
  // Tarjan's algorithm. A function has a height once its component is complete.
  const stack: LoopFunction[] = [];
  const places = new Map<LoopFunction, number>();
  const heights = new Map<LoopFunction, number>();

  function* visit(fn: LoopFunction): Work<{ low: number; height: number }> {
    const place = stack.push(fn) - 1;
    places.set(fn, place);
    const callees = new Set<LoopFunction>();
    forEachStatement(fn.body, (s) => {
      if (s.kind === "call" && byName.has(s.name)) callees.add(byName.get(s.name)!);
    });
    let [low, height] = [place, 0];
    for (const callee of callees) {
      const below = places.has(callee) ? { low: places.get(callee)!, height: 0 } : yield* descend(visit(callee));
      if (!heights.has(callee)) low = Math.min(low, below.low);
      height = Math.max(height, heights.has(callee) ? heights.get(callee)! + 1 : below.height);
    }
    if (low < place) return { low, height };
    const component = stack.splice(place);
    for (const member of component) heights.set(member, height);
    if (height < MOST_NESTED_CALLS) groups.push(component);
    else for (const member of component) tall.push(member);
    return { low, height };
  }

  for (const fn of functions) if (!places.has(fn)) runWork(visit(fn));
  return tall.length > 0 ? [...groups, tall] : groups;
}
