// npm runs this when it installs from git, and then keeps only the root package. It knows nothing of pnpm's
// workspaces, so the built packages are laid out inside that one, where Node finds them as it finds installed ones.
import { execFileSync } from "node:child_process";
import { cpSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { publishedPackages, ROOT } from "./workspace.mjs";

// pnpm runs it too, when it sets up a checkout, which has the packages themselves.
// Its user agent would not tell, since an npm that a pnpm script starts inherits it.
if (!basename(process.env.npm_execpath ?? "").startsWith("pnpm")) {
  const packages = publishedPackages();
  const folders = [...packages.values()].map(({ folder }) => folder);
  execFileSync(process.execPath, [join(ROOT, "tools/build/bundle.mjs"), ...folders], { stdio: "inherit" });
  rmSync(join(ROOT, "standalone"), { recursive: true, force: true });
  for (const [name, { folder, manifest }] of packages)
    for (const entry of ["package.json", ...manifest.files])
      cpSync(join(folder, entry), join(ROOT, "standalone/node_modules", name, entry), { recursive: true });
  const command = `./node_modules/@residua/cli/${packages.get("@residua/cli").manifest.bin.residua}`;
  writeFileSync(join(ROOT, "standalone/residua.js"), `#!/usr/bin/env node\nimport "${command}";\n`, { mode: 0o755 });
}
