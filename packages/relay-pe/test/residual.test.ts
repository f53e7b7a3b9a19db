import { readdirSync, readFileSync } from "node:fs";
import { type Module, printModule, type Type } from "@residua/ir-core";
import { expect, test } from "vitest";
import type { Value } from "../src/index.js";
import { bool, evaluated, floats, int, list, load, run } from "./modules.js";

const GOLDEN = new URL("golden/", import.meta.url);
const names = readdirSync(GOLDEN).filter((name) => !name.includes(".residual."));

function argument(type: Type, seed: number): Value {
  if (type.kind === "data") return list(Array.from({ length: seed }, (_, i) => argument(type.args[0]!, i + 1)));
  if (type.kind !== "tensor" || type.dtype === "int32") return int(seed);
  return type.dtype === "bool" ? bool(seed % 2 === 1) : floats(seed, 0.5, -2);
}

const argumentsOf = (module: Module, seed: number) =>
  module.functions.get("main")!.params.map(({ type }, i) => argument(type, seed + i));

test.each(names)("%s", async (name) => {
  const module = load(readFileSync(new URL(name, GOLDEN), "utf8"));
  const residual = evaluated(module);
  const text = printModule(residual);
  for (const seed of [0, 1, 4])
    expect(run(load(text), ...argumentsOf(module, seed))).toEqual(run(module, ...argumentsOf(module, seed)));
  await expect(text).toMatchFileSnapshot(`golden/${name.replace(".rly", ".residual.rly")}`);
});
