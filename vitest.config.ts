import { defineConfig } from "vitest/config";

// Tests import other packages as users do, through their built entry points.
export default defineConfig({
  test: {
    include: ["**/*.test.ts"],
    server: { deps: { external: [/\/dist\//] } },
    isolate: false,
    maxWorkers: 1,
    testTimeout: 120_000,
  },
});
