import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

export const manifestOf = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));

/** The packages that a release publishes, by name. */
export function publishedPackages() {
  const folders = ["packages", "apps"].flatMap((parent) =>
    readdirSync(join(ROOT, parent), { withFileTypes: true })
      .filter((entry) => entry.isDirectory())
      .map((entry) => join(ROOT, parent, entry.name)),
  );
  const all = folders.map((folder) => ({ folder, manifest: manifestOf(folder) }));
  return new Map(all.filter(({ manifest }) => !manifest.private).map((found) => [found.manifest.name, found]));
}

/** `name` and the packages of this workspace that installing it brings along. */
export function withDependencies(name, packages) {
  const names = new Set([name]);
  for (const next of names)
    for (const dependency of Object.keys(packages.get(next).manifest.dependencies ?? {}))
      if (packages.has(dependency)) names.add(dependency);
  return names;
}
