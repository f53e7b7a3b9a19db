/** Insertions, deletions, replacements and swaps of neighbours. */
function editDistance(a: string, b: string): number {
  const rows = [Array.from({ length: b.length + 1 }, (_, j) => j)];
  for (let i = 1; i <= a.length; i++) {
    const [above, row] = [rows[i - 1]!, [i]];
    for (let j = 1; j <= b.length; j++) {
      const swapped = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? rows[i - 2]![j - 2]! + 1 : Infinity;
      row.push(Math.min(above[j]! + 1, row[j - 1]! + 1, above[j - 1]! + (a[i - 1] === b[j - 1] ? 0 : 1), swapped));
    }
    rows.push(row);
  }
  return rows[a.length]![b.length]!;
}

const LONGEST_COMPARED = 100;

/** The end of a message about a mistyped name: `"; did you mean NAME?"`, or nothing where no candidate is close. */
export function didYouMean(name: string, candidates: Iterable<string>, prefix = ""): string {
  if (name.length > LONGEST_COMPARED) return "";
  let best: string | undefined;
  let bound = Math.min(4, Math.ceil((name.length + 1) / 3));
  for (const candidate of candidates) {
    if (candidate.endsWith(`.${name}`)) return `; did you mean ${prefix}${candidate}?`;
    if (Math.abs(candidate.length - name.length) >= bound) continue;
    const distance = editDistance(name.toLowerCase(), candidate.toLowerCase());
    if (distance < bound) [best, bound] = [candidate, distance];
  }
  return best === undefined ? "" : `; did you mean ${prefix}${best}?`;
}
