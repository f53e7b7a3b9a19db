/** `seeds`, and every function that calls one of them, however indirectly. */
export function withCallers(seeds: Iterable<string>, callees: ReadonlyMap<string, Iterable<string>>): Set<string> {
  const callers = new Map<string, string[]>();
  for (const [caller, names] of callees) {
    for (const name of names) {
      if (!callers.has(name)) callers.set(name, []);
      callers.get(name)!.push(caller);
    }
  }
  const found = new Set(seeds);
  for (const name of found) for (const caller of callers.get(name) ?? []) found.add(caller);
  return found;
}
