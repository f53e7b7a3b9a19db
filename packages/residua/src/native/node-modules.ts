interface Modules {
  readonly child_process: typeof import("node:child_process");
  readonly crypto: typeof import("node:crypto");
  readonly fs: typeof import("node:fs");
  readonly os: typeof import("node:os");
  readonly path: typeof import("node:path");
  readonly v8: typeof import("node:v8");
}

/** One of Node's modules. Importing them all would add milliseconds to the start of programs that never use C. */
export const node = <Name extends keyof Modules>(name: Name): Modules[Name] =>
  process.getBuiltinModule(`node:${name}`) as Modules[Name];
