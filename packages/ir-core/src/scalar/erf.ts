/** The error function, to a few units in the last place of a float64. */
export function erf(x: number): number {
  if (!(Math.abs(x) < 6)) return Math.sign(x);
  // Every term of this series has the sign of x, so nothing cancels.
  let [term, total] = [x, x];
  for (let n = 3; Math.abs(term) > 1e-17 * Math.abs(total); n += 2) {
    term *= (2 * x * x) / n;
    total += term;
  }
  return Math.max(-1, Math.min(1, (2 / Math.sqrt(Math.PI)) * Math.exp(-x * x) * total));
}
