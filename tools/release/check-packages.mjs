// Packs each built package, lints the tarball, installs it alone in an empty project, and runs its README there.
// Arguments name the packages to check; by default, all.
import assert from "node:assert/strict";
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { emptyProject, packAll, run } from "./projects.mjs";
import { runSamples } from "./samples.mjs";
import { publishedPackages, ROOT, withDependencies } from "./workspace.mjs";

const packages = publishedPackages();
const tarballs = packAll(packages);
const linters = emptyProject("linters");
run(linters, "npm", ["install", "publint@0.3.25", "@arethetypeswrong/cli@0.18.5"]);
const lint = (tool, ...args) => run(linters, join(linters, "node_modules/.bin", tool), args);

function check(name, manifest) {
  const project = emptyProject(name);
  run(project, "npm", ["install", ...[...withDependencies(name, packages)].map((needed) => tarballs.get(needed))]);
  lint("publint", "--strict", tarballs.get(name));
  if (manifest.exports) {
    lint("attw", "--profile", "esm-only", tarballs.get(name));
    writeFileSync(join(project, "user.ts"), `export * from "${name}";\n`);
    const options = ["--noEmit", "--strict", "--module", "nodenext", "--lib", "es2023,esnext.disposable,dom"];
    run(project, join(ROOT, "node_modules/.bin/tsc"), [...options, "user.ts"]);
  }
  cpSync(join(ROOT, "examples"), join(project, "examples"), { recursive: true });
  const samples = runSamples(join(project, "node_modules", name, "README.md"), project);
  assert.ok(samples > 0, `the README of ${name} has no example`);
  console.log(`${name}: the tarball is clean, and its README runs with nothing else installed`);
}

const names = process.argv.slice(2);
for (const name of names.length > 0 ? names : packages.keys())
  try {
    check(name, packages.get(name).manifest);
  } catch (error) {
    console.error(`${name}: ${error.message}`);
    process.exitCode = 1;
  }
