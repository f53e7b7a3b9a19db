import { defineConfig } from "@playwright/test";

export default defineConfig<object, { isolated: boolean }>({
  testDir: "test",
  testMatch: "*.spec.ts",
  outputDir: "node_modules/.test-results",
  workers: 1,
  reporter: "dot",
  timeout: 90_000,
  expect: { timeout: 30_000 },
  projects: [
    { name: "plain", use: { isolated: false } },
    { name: "isolated", use: { isolated: true } },
  ],
});
