import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

const COMMAND = fileURLToPath(new URL("../dist/index.js", import.meta.url));
const SAMPLES = fileURLToPath(new URL("../../../packages/residua/test/files", import.meta.url));

const POWER = `def @power(%x: float32, %n: int32) -> float32 {
  if (%n == 0) { 1f } else { %x * @power(%x, %n - 1) }
}
def @main(%x: float32, %n: int32) { @power(%x, %n) }
`;

export interface Sandbox {
  readonly path: (name: string) => string;
  /** Arguments are split at spaces. */
  readonly residua: (line: string, input?: string) => { status: number | null; stdout: string; stderr: string };
}

/** A folder with the sample files, `power.rly` and `files`, for the length of one test. */
export function sandbox(files: Record<string, string | Uint8Array> = {}): Sandbox {
  const cwd = mkdtempSync(join(tmpdir(), "residua-cli-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  cpSync(SAMPLES, cwd, { recursive: true });
  for (const [name, content] of Object.entries({ "power.rly": POWER, ...files }))
    writeFileSync(join(cwd, name), content);
  return {
    path: (name) => join(cwd, name),
    residua(line, input = "") {
      const { status, stdout, stderr } = spawnSync(process.execPath, [COMMAND, ...line.split(" ")], {
        cwd,
        input,
        encoding: "utf8",
      });
      return { status, stdout, stderr };
    },
  };
}
