import type { Module } from "@residua/ir-core";

/** The functions that callers see: `@main`, or all of them in a module that has none. */
export const entriesOf = (module: Module): readonly string[] =>
  module.functions.has("main") ? ["main"] : [...module.functions.keys()];
