// Releases the last commit, in a clone, to a Verdaccio on loopback that has no uplink, and installs from there.
import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { emptyProject, expectWorkingCommand, pnpm, run, scratch } from "./projects.mjs";
import { manifestOf, publishedPackages, ROOT } from "./workspace.mjs";

/** The registry has a process of its own, since this one waits for each command that talks to it. */
async function startRegistry() {
  const folder = emptyProject("registry");
  run(folder, "npm", ["install", "verdaccio@6.8.0"]);
  const config = {
    self_path: folder,
    storage: join(folder, "storage"),
    packages: { "**": { access: "$all", publish: "$all" } },
    web: { enable: false },
    log: { type: "stdout", level: "error" },
  };
  const source = `
    import { runServer } from "verdaccio";
    const server = await runServer(${JSON.stringify(config)});
    server.listen(0, "127.0.0.1", () => process.send(server.address().port));
    process.on("disconnect", () => process.exit());`;
  writeFileSync(join(folder, "serve.js"), source);
  const server = fork(join(folder, "serve.js"));
  const [port] = await once(server, "message");
  return { server, address: `//127.0.0.1:${port}/` };
}

const clone = join(scratch, "clone");
run(scratch, "git", ["clone", ROOT, clone]);
run(clone, "git", ["checkout", "-B", "main"]);
pnpm(clone, ["install", "--frozen-lockfile"]);
pnpm(clone, ["changeset", "version"]);
const folders = [...publishedPackages().values()].map(({ folder }) => join(clone, relative(ROOT, folder)));
for (const folder of folders) assert.ok(existsSync(join(folder, "CHANGELOG.md")), `${folder} has no changelog`);
const { version } = manifestOf(join(clone, "packages/residua"));

const { server, address } = await startRegistry();
try {
  const registry = `http:${address}`;
  writeFileSync(join(clone, ".npmrc"), `${address}:_authToken=rehearsal\n`);
  // A manifest's own registry outranks every setting of the machine, so nothing can be published elsewhere.
  for (const folder of folders) {
    const manifest = manifestOf(folder);
    writeFileSync(join(folder, "package.json"), JSON.stringify({ ...manifest, publishConfig: { registry } }));
  }
  pnpm(clone, ["release", "--no-git-tag"], { TURBO_TELEMETRY_DISABLED: "1" });

  const project = emptyProject("user");
  // The rehearsal's registry holds nothing but this project, so the libraries of others come from the usual one.
  const libraries = Object.entries(manifestOf(ROOT).dependencies).map(([name, range]) => `${name}@${range}`);
  run(project, "npm", ["install", ...libraries]);
  const names = [...publishedPackages().keys()];
  run(project, "npm", ["install", "--registry", registry, ...names]);
  for (const name of names) {
    assert.equal(manifestOf(join(project, "node_modules", name)).version, version, `the version of ${name}`);
  }
  expectWorkingCommand(project);
  console.log(`${names.length} packages were released as ${version}, and the installed command works`);
} finally {
  server.disconnect();
}
