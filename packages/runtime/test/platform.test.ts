import { afterEach, expect, test, vi } from "vitest";

afterEach(() => {
  vi.restoreAllMocks();
});

test.each([
  ["150000 100000\n", 2],
  ["50000 100000\n", 1],
  ["max 100000\n", 64],
])("on a host of 64 cores, a container's quota of %j gives %i threads", async (quota, threads) => {
  const host = { availableParallelism: () => 64, readFileSync: () => quota };
  vi.resetModules();
  const { availableThreads } = await import("../src/machine/platform.js");
  vi.spyOn(process, "getBuiltinModule").mockReturnValue(host as never);
  expect(availableThreads()).toBe(threads);
});
