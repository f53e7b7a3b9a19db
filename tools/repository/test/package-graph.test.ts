import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { manifestOf, publishedPackages, ROOT } from "../../release/workspace.mjs";

const packages = publishedPackages();
const fullName = (name: string) => (name === "residua" ? name : `@residua/${name}`);
const namesIn = (cell: string) => [...cell.matchAll(/`([\w-]+)`/g)].map(([, name]) => fullName(name!));

const table = readFileSync(join(ROOT, "docs/architecture.md"), "utf8")
  .split(/^## /m)
  .find((part) => part.startsWith("Packages"))!;
const rows = table
  .split("\n")
  .filter((line) => line.startsWith("| `"))
  .map((line) => line.split("|"));
const documented = new Map(rows.map((cells) => [namesIn(cells[1]!)[0]!, namesIn(cells[3]!)]));

function below(name: string): Set<string> {
  const reached = new Set(documented.get(name));
  for (const next of reached) for (const further of documented.get(next)!) reached.add(further);
  return reached;
}

function importsOf(folder: string): { file: string; specifier: string }[] {
  const files = readdirSync(join(folder, "src"), { recursive: true, encoding: "utf8" }).filter((file) =>
    file.endsWith(".ts"),
  );
  return files.flatMap((name) => {
    const file = join(folder, "src", name);
    const statements = /^(?:import|export|\}).*? from "([^"]+)";$|\b(?:import|require|resolve)\("([@\w][^"]+)"\)/gm;
    return [...readFileSync(file, "utf8").matchAll(statements)].map((found) => ({
      file,
      specifier: found[1] ?? found[2]!,
    }));
  });
}

const packageOf = (specifier: string) => specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");

test("the table lists the published packages, and has no cycle", () => {
  expect([...documented.keys()].sort()).toEqual([...packages.keys()].sort());
  expect([...documented.keys()].filter((name) => below(name).has(name))).toEqual([]);
});

describe.each([...packages])("%s", (name, { folder, manifest }) => {
  const declared = Object.keys(manifest.dependencies ?? {});
  const imports = importsOf(folder);

  test("depends on what the table says, and on nothing above it", () => {
    expect(declared).toEqual(expect.arrayContaining(documented.get(name)!));
    expect(declared.filter((other) => packages.has(other) && !below(name).has(other))).toEqual([]);
  });

  test("imports just what it declares", () => {
    const used = imports
      .filter(({ specifier }) => !/^(\.|#|node:)/.test(specifier))
      .map(({ specifier }) => packageOf(specifier));
    expect([...new Set(used)].sort()).toEqual(declared.toSorted());
  });

  test("reaches no file of another package", () => {
    const paths = imports.filter(({ specifier }) => specifier.startsWith("."));
    expect(
      paths.filter(({ file, specifier }) => !resolve(dirname(file), specifier).startsWith(join(folder, "src"))),
    ).toEqual([]);
  });
});

test("the root package, which an install from git keeps, has the libraries of all the others", () => {
  const libraries = [...packages.values()].flatMap(({ manifest }) =>
    Object.entries(manifest.dependencies ?? {}).filter(([name]) => !packages.has(name)),
  );
  const catalogued = (name: string) =>
    readFileSync(join(ROOT, "pnpm-workspace.yaml"), "utf8").match(new RegExp(`^  "?${name}"?: (.*)$`, "m"))?.[1];
  const ranges = libraries.map(([name, range]) => [name, range === "catalog:" ? catalogued(name) : range]);
  expect(manifestOf(ROOT).dependencies).toEqual(Object.fromEntries(ranges));
});
