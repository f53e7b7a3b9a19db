/** The error function, to a few units in the last place of a float64. */
export function erf(x: number): number {
  if (!(Math.abs(x) < 6)) return Math.sign(x);
  if (Math.abs(x) > 2) {
    // Here the series is long and its errors add up, while the continued fraction of `1 - erf` is short.
    let fraction = x;
    for (let n = 80; n > 0; n--) fraction = x + n / 2 / fraction;
    return Math.sign(x) - Math.exp(-x * x) / Math.sqrt(Math.PI) / fraction;
  }
  // Every term of this series has the sign of x, so nothing cancels.
  let [term, total] = [x, x];
  for (let n = 3; Math.abs(term) > 1e-17 * Math.abs(total); n += 2) {
    term *= (2 * x * x) / n;
    total += term;
  }
  return (2 / Math.sqrt(Math.PI)) * Math.exp(-x * x) * total;
}
