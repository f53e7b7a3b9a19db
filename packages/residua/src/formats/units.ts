function scaled(value: number, units: readonly string[]): string {
  const rounded = Number(value.toPrecision(3));
  return rounded >= 1000 && units.length > 1 ? scaled(value / 1000, units.slice(1)) : `${rounded} ${units[0]}`;
}

export const printDuration = (ms: number): string => scaled(ms * 1e6, ["ns", "µs", "ms", "s"]);
export const printSize = (bytes: number): string => scaled(bytes, ["B", "kB", "MB", "GB"]);
