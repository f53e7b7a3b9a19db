import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith } from "./folders.js";
import { inProcess } from "./processes.js";

const SQUARE = `return compile("def @main(%x: int32) { %x * %x }", { target: "c" }).then(
  (program) => program.run([7]),
  (error) => error.name + ": " + error.message,
)`;

/** A cache of its own, and a compiler that counts its runs. */
function setUp(script = 'exec cc "$@"') {
  const home = folderWith([["my cc", `#!/bin/sh\necho >> "$0.log"\n${script}\n`]]);
  const [compiler, folder] = [join(home, "my cc"), join(home, "residua/c-1")];
  chmodSync(compiler, 0o755);
  return {
    home,
    folder,
    square: (env = {}) => inProcess(SQUARE, { XDG_CACHE_HOME: home, CC: compiler, ...env }),
    runs: () => readFileSync(`${compiler}.log`).length,
    entries: () => readdirSync(folder).map((name) => join(folder, name)),
  };
}

test("the cache is private, skips the compiler when warm, and replaces what is damaged", async () => {
  const { folder, square, runs, entries } = setUp();
  expect([await square(), runs(), await square(), runs()]).toEqual([49, 2, 49, 2]);
  expect(statSync(folder).mode & 0o777).toBe(0o700);
  const [first, second] = entries();
  truncateSync(first!, 1000);
  writeFileSync(second!, readFileSync(second!).fill(0xcc, 4096, 8192));
  expect([await square(), runs(), entries().length]).toEqual([49, 4, 2]);
  expect([await square({ CC: "cc -DOTHER" }), entries().length]).toEqual([49, 4]);
});

test("processes that compile at once all succeed, and leave only whole libraries", async () => {
  const { square, entries } = setUp();
  expect(await Promise.all([square(), square(), square()])).toEqual([49, 49, 49]);
  expect(entries()).toEqual([expect.stringMatching(/\.so$/), expect.stringMatching(/\.so$/)]);
});

test("a cache that others can write to, or that cannot be written, is passed over", async () => {
  const { home, folder, square, entries } = setUp();
  mkdirSync(folder, { recursive: true });
  chmodSync(folder, 0o777);
  const TMPDIR = folderWith();
  expect(await square({ TMPDIR })).toBe(49);
  expect(await square({ TMPDIR, XDG_CACHE_HOME: join(home, "my cc") })).toBe(49);
  expect([entries(), readdirSync(TMPDIR)]).toEqual([[], []]);
  const nowhere = join(home, "my cc");
  expect(await square({ TMPDIR: nowhere })).toMatch(/^ResiduaError: there is nowhere to compile C/);
});

test("the cache drops what was used longest ago, and only files of its own", async () => {
  const { folder, square } = setUp();
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const library = (digit: string) => `${digit.repeat(32)}-${digit.repeat(32)}.so`;
  const files = [library("0"), library("1"), "notes.txt"].map((name, age) => {
    const file = join(folder, name);
    writeFileSync(file, "");
    truncateSync(file, 200 * 2 ** 20);
    utimesSync(file, 1000 - age, 1000 - age);
    return file;
  });
  expect(await square()).toBe(49);
  expect(files.map((file) => existsSync(file))).toEqual([true, false, true]);
});

test("a missing or failing compiler is a clear error", async () => {
  const { square, entries } = setUp("echo out of ink >&2; exit 1");
  expect(await square({ CC: "no-such-cc" })).toMatch(/^ResiduaError: .*needs a C compiler.*"no-such-cc" was not found/);
  expect(await square()).toMatch(/^ResiduaError: the C compiler .* failed: out of ink/);
  expect(entries()).toEqual([]);
});
