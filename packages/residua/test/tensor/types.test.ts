import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

test("types.ts and these tests type-check, so wrong ranks and dtypes do not", () => {
  const [compiler, project] = ["../../../../node_modules/.bin/tsc", "."].map((path) =>
    fileURLToPath(new URL(path, import.meta.url)),
  );
  const { stdout, status } = spawnSync(compiler!, ["--project", project!], { encoding: "utf8" });
  expect({ stdout, status }).toEqual({ stdout: "", status: 0 });
});
