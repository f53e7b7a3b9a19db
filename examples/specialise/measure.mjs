/** Prints the time of one run of each bound call, as the best of many batches taken in turn. */
export function printTimes(calls) {
  const best = new Map();
  for (let round = 0; round < 100; round++)
    for (const [name, call] of Object.entries(calls)) {
      const start = performance.now();
      for (let i = 0; i < 100; i++) call.run();
      best.set(name, Math.min(best.get(name) ?? Infinity, (performance.now() - start) * 10));
    }
  for (const [name, microseconds] of best) console.log(`${name.padEnd(24)} ${microseconds.toFixed(2)} µs`);
}
