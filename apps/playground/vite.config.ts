import { defineConfig } from "vite";

/** With these a page is cross-origin isolated, and so has threads. */
const headers = { "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp" };

export default defineConfig({
  base: "./",
  build: { target: "es2023", chunkSizeWarningLimit: 1500, rolldownOptions: { checks: { bundlerTimings: false } } },
  server: { headers },
  preview: { headers },
});
