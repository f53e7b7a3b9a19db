import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { runSamples } from "../../release/samples.mjs";
import { manifestOf, publishedPackages, ROOT } from "../../release/workspace.mjs";

const packages = publishedPackages();
const pagesIn = (folder: string) =>
  readdirSync(join(ROOT, folder))
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(folder, name));
const readmes = [...packages.values()].map(({ folder }) => relative(ROOT, join(folder, "README.md")));

/** A project that has the examples, and all the packages installed. */
function projectFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "residua-manual-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const link = (target: string, name: string) => {
    mkdirSync(dirname(join(folder, "node_modules", name)), { recursive: true });
    symlinkSync(target, join(folder, "node_modules", name));
  };
  for (const [name, found] of packages) link(found.folder, name);
  for (const name of Object.keys(manifestOf(ROOT).dependencies)) link(join(ROOT, "node_modules", name), name);
  const cli = packages.get("@residua/cli")!;
  link(join(cli.folder, cli.manifest.bin.residua), ".bin/residua");
  cpSync(join(ROOT, "examples"), join(folder, "examples"), {
    recursive: true,
    filter: (path) => !path.endsWith("node_modules"),
  });
  return folder;
}

describe.each([...pagesIn("."), ...pagesIn("docs"), ...pagesIn("examples"), ...readmes])("%s", (page) => {
  test("has samples that run and print what it says", () => {
    const count = runSamples(join(ROOT, page), projectFolder());
    if (readmes.includes(page)) expect(count).toBeGreaterThan(0);
  });

  test("links to files that exist", () => {
    const prose = readFileSync(join(ROOT, page), "utf8").replaceAll(/```[\s\S]*?```|`[^`\n]*`/g, "");
    const targets = [...prose.matchAll(/\]\((?!\w+:)([^)#]+)/g)].map(([, target]) => target!);
    expect(targets.filter((target) => !existsSync(join(ROOT, dirname(page), target)))).toEqual([]);
  });
});
