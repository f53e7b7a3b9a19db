import { expect, test } from "vitest";
import { governed } from "../src/machine/governor.js";

/** A machine on a made-up clock. The function gives the mean time of so many runs, at these costs. */
function simulate(): (runs: number, costs: { shared: number; alone: number }) => number {
  let [now, isAlone, costs] = [0, false, { shared: 0, alone: 0 }];
  const work = () => {
    now += isAlone ? costs.alone : costs.shared;
    return true;
  };
  const run = governed(
    work,
    (alone) => (isAlone = alone),
    () => now,
  );
  return (runs, given) => {
    const start = now;
    costs = given;
    for (let i = 0; i < runs; i++) run();
    return (now - start) / runs;
  };
}

test.each([
  { shared: 0.3, alone: 0.17 },
  { shared: 0.3, alone: 0.4 },
  { shared: 0.5, alone: 6 },
  { shared: 0.004, alone: 0.007 },
  { shared: 0.02, alone: 0.005 },
])("runs that take $shared ms shared and $alone alone cost little more than the less", (costs) => {
  expect(simulate()(200_000, costs)).toBeLessThan(1.04 * Math.min(costs.shared, costs.alone));
});

test("long runs are never tried alone, and end a spell of short ones at once", () => {
  expect(simulate()(1000, { shared: 2, alone: 100 })).toBe(2);
  const mean = simulate();
  mean(5000, { shared: 0.3, alone: 0.1 });
  expect(mean(100, { shared: 10, alone: 110 })).toBeLessThanOrEqual(11.001);
});

test("a choice is taken back when the machine changes", () => {
  const mean = simulate();
  mean(5000, { shared: 0.3, alone: 0.2 });
  expect(mean(50_000, { shared: 0.1, alone: 0.2 })).toBeLessThan(0.104);
});
