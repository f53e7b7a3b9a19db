import fc from "fast-check";
import { expect, test } from "vitest";
import { type Stretch, Stretches } from "../src/index.js";

test("stretches never overlap, go past the end only where no gap fits, and all come back", () => {
  const steps = fc.array(fc.record({ takes: fc.boolean(), number: fc.integer({ min: 1, max: 9 }) }), {
    maxLength: 60,
    size: "max",
  });
  fc.assert(
    fc.property(steps, (all) => {
      const [stretches, taken] = [new Stretches(5), [] as Stretch[]];
      const picture = () =>
        Array.from(
          { length: stretches.end - 5 },
          (_, i) => taken.filter(({ start, end }) => start <= i + 5 && i + 5 < end).length,
        ).join("");
      for (const { takes, number } of all) {
        const [before, end] = [picture(), stretches.end];
        if (takes) taken.push(stretches.take(number));
        else for (const freed of taken.splice(number % 4, 1)) stretches.free(freed);
        if (takes) expect(stretches.end > end).toBe(!before.includes("0".repeat(number)));
        expect(picture()).toMatch(/^([01]*1)?$/);
      }
      for (const freed of taken) stretches.free(freed);
      expect(stretches.end).toBe(5);
    }),
    { seed: 1 },
  );
});
