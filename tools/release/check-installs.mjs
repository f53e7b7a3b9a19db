// Installs the command with npm in the two ways that need no release: from the built packages, and from the last commit.
import { pathToFileURL } from "node:url";
import { emptyProject, expectWorkingCommand, packAll, run } from "./projects.mjs";
import { publishedPackages, ROOT } from "./workspace.mjs";

const sources = {
  tarballs: [...packAll(publishedPackages()).values()],
  git: [`git+${pathToFileURL(ROOT)}#${run(ROOT, "git", ["rev-parse", "HEAD"]).trim()}`],
};

for (const [name, specifiers] of Object.entries(sources)) {
  const project = emptyProject(name);
  run(project, "npm", ["install", ...specifiers]);
  expectWorkingCommand(project);
  console.log(`npm install from ${name} gives a working command`);
}
