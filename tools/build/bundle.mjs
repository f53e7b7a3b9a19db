// Bundles each named package (by default the current one) to as few files as it has entry points, because Node
// spends longer opening many small modules than Residua spends compiling a small model.

import { readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { build } from "esbuild";

const targetsOf = (entry) => (typeof entry === "string" ? [entry] : Object.values(entry ?? {}).flatMap(targetsOf));

/** Small CommonJS libraries, which Node takes longer to load than the whole compiler, and their notices. */
const COPIED_IN = {
  "fp-ts": "Copyright (c) 2017-present Giulio Canti, MIT License",
  "base64-js": "Copyright (c) 2014 Jameson Little, MIT License",
};

/** Copies in the few functions that run. The values of fp-ts are plain data, so they work with a user's own copy. */
const copyLibrariesIn = {
  name: "copy libraries in",
  setup(bundler) {
    for (const [name, notice] of Object.entries(COPIED_IN))
      bundler.onResolve({ filter: new RegExp(`^${name}(/|$)`) }, ({ path, importer }) => ({
        path: createRequire(importer).resolve(path.replace("/lib/", "/es6/")),
        sideEffects: false,
        pluginData: `/*! ${name}: ${notice} */`,
      }));
    bundler.onLoad({ filter: /node_modules/ }, ({ path, pluginData }) =>
      pluginData ? { contents: `${pluginData}\n${readFileSync(path, "utf8")}` } : undefined,
    );
  },
};

/** Makes `FILE.js?minified` a module whose default export is that file, bundled into a script that declares `runtime`. */
const minifiedImports = {
  name: "minified",
  setup(bundler) {
    bundler.onResolve({ filter: /\.js\?minified$/ }, ({ path, resolveDir }) => ({
      path: path.replace(/js\?minified$/, "ts"),
      namespace: "minified",
      pluginData: resolveDir,
    }));
    bundler.onLoad({ filter: /./, namespace: "minified" }, async ({ path, pluginData }) => {
      const script = { bundle: true, minify: true, globalName: "runtime", target: "es2022", tsconfigRaw: {} };
      const { outputFiles } = await build({ ...script, entryPoints: [resolve(pluginData, path)], write: false });
      return { contents: outputFiles[0].text, loader: "text" };
    });
  },
};

async function bundle(folder) {
  const manifest = JSON.parse(readFileSync(resolve(folder, "package.json"), "utf8"));
  const outputs = [manifest.exports, manifest.imports, manifest.bin]
    .flatMap(targetsOf)
    .filter((p) => p.endsWith(".js"));
  rmSync(resolve(folder, "dist"), { recursive: true, force: true });
  await build({
    absWorkingDir: resolve(folder),
    entryPoints: [...new Set(outputs)].map((path) => path.replace("dist/", "src/").replace(/js$/, "ts")),
    outbase: "src",
    outdir: "dist",
    bundle: true,
    splitting: true,
    packages: "external",
    external: ["#*"],
    plugins: [copyLibrariesIn, minifiedImports],
    platform: "neutral",
    format: "esm",
    target: "es2023",
    // Less text is parsed sooner. Names stay, for stack traces and profiles.
    minifyWhitespace: true,
    lineLimit: 120,
    // Tools that guess a file's format from its text miss an `export` with no space before it.
    footer: { js: "export {};" },
    sourcemap: true,
    tsconfigRaw: {},
  });
}

const folders = process.argv.slice(2);
await Promise.all((folders.length > 0 ? folders : ["."]).map(bundle));
