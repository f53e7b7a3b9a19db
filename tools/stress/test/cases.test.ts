// Programs that were once compiled wrongly, shrunk. The first line of each says what it holds, and an optional line
// `// options: JSON` gives options of `compile`, with `constants` as a list of parameter names. A dimension `n7` is 7
// when the program runs, and `?` is 3.
import { readdirSync, readFileSync } from "node:fs";
import {
  constantOf,
  elementCount,
  inferTypes,
  orRefuse,
  parseModule,
  type TensorType,
  tensorOfElements,
} from "@residua/ir-core";
import { OPERATORS, typeRules } from "@residua/ops";
import { expect, test } from "vitest";
import { seededRandom } from "../src/choices.js";
import { checkTargets } from "../src/targets.js";

const CASES = new URL("cases/", import.meta.url);

function argumentsOf(source: string) {
  const random = seededRandom(1);
  const module = orRefuse(inferTypes(orRefuse(parseModule(source)), typeRules(OPERATORS)));
  const entries = module.functions.get("main")!.params.map(({ name, type }) => {
    const { dtype, shape } = type as TensorType;
    const extents = shape.map((dim) =>
      dim === "?" ? 3 : dim.kind === "size" ? Number(dim.name.slice(1)) : constantOf(dim)!,
    );
    const element = () => (dtype.includes("float") ? Math.floor(13 * random() - 6) / 4 : Math.floor(2 * random()));
    return [name, tensorOfElements(dtype, extents, Array.from({ length: elementCount(extents) }, element))];
  });
  return Object.fromEntries(entries);
}

test.each(readdirSync(CASES))("%s", async (name) => {
  const source = readFileSync(new URL(name, CASES), "utf8");
  const { constants = [], ...options } = JSON.parse(/^\/\/ options: (.*)/m.exec(source)?.[1] ?? "{}");
  const sample = { source, constants, runs: [argumentsOf(source)], tolerance: { relative: 1e-4, scale: 1 } };
  await expect(checkTargets(sample, [{ threads: 1, ...options }])).resolves.toBeUndefined();
});
