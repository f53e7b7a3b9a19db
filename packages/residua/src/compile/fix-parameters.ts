import {
  type Binding,
  constantOf,
  didYouMean,
  type Local,
  local,
  type Module,
  printType,
  tensorType,
} from "@residua/ir-core";
import { signatureOf } from "@residua/lower";
import { bindConstants, bindSizes, type Value } from "@residua/relay-pe";
import { checkArguments, type NamedValues, ResiduaError, type Signature } from "@residua/runtime";
import type { CompileOptions } from "./options.js";
import { orThrow } from "./refusals.js";

function named<A extends { readonly name: string }>(params: readonly A[], option: string, name: string): A {
  const found = params.find((param) => param.name === name);
  if (found) return found;
  const names = params.map((param) => param.name);
  throw new ResiduaError(`option ${option}: there is no parameter ${name}${didYouMean(name, names)}`);
}

/** `constants`, checked, with every scalar as a tensor and every list as constructors. */
export function checkConstants(signature: Signature, constants: NamedValues): Map<string, Value> {
  const params = Object.keys(constants).map((name) => named(signature.params, "constants", name));
  const { values } = checkArguments({ ...signature, params }, constants, false);
  return new Map(params.map(({ name }, i) => [name, values[i] as Value]));
}

/** The named dimensions that `shapes` settle. */
function sizesIn(params: readonly Local[], shapes: NonNullable<CompileOptions["shapes"]>): Map<string, number> {
  const sizes = new Map<string, number>();
  for (const [name, shape] of Object.entries(shapes)) {
    const { type } = named(params, "shapes", name);
    const fits =
      type.kind === "tensor" &&
      type.shape.length === shape.length &&
      type.shape.every((dim, axis) => {
        if (dim === "?") return true;
        if (dim.kind === "size" && !sizes.has(dim.name)) sizes.set(dim.name, shape[axis]!);
        return shape[axis] === (dim.kind === "size" ? sizes.get(dim.name) : (constantOf(dim) ?? shape[axis]));
      });
    if (fits) continue;
    const settled = [...sizes].map(([size, value]) => `, where ${size} is ${value}`).join("");
    throw new ResiduaError(`option shapes: ${name} is ${printType(type)}${settled}, but got [${shape.join(", ")}]`);
  }
  return sizes;
}

function fixShapes(module: Module, shapes: NonNullable<CompileOptions["shapes"]>): Module {
  const sized = orThrow(bindSizes(module, sizesIn(module.functions.get("main")!.params, shapes)));
  const main = sized.functions.get("main")!;
  // Once more, since a dimension such as `2 * n` has only now become a number.
  sizesIn(main.params, shapes);
  const aliases: Binding[] = [];
  const params = main.params.map((param) => {
    if (!Object.hasOwn(shapes, param.name) || param.type.kind !== "tensor" || !param.type.shape.includes("?"))
      return param;
    const fixed = local(param.name, tensorType(param.type.dtype, shapes[param.name]));
    aliases.push({ local: param, term: fixed });
    return fixed;
  });
  const body = { ...main.body, bindings: aliases.concat(main.body.bindings) };
  return { ...sized, functions: new Map(sized.functions).set("main", { ...main, params, body }) };
}

/** A typed module with the options `shapes` and `constants` applied to its `@main`. */
export function fixParameters(module: Module, { shapes = {}, constants = {} }: CompileOptions): Module {
  if (!module.functions.has("main")) throw new ResiduaError("there is no @main to run");
  const shaped = Object.keys(shapes).length > 0 ? fixShapes(module, shapes) : module;
  if (Object.keys(constants).length === 0) return shaped;
  return orThrow(bindConstants(shaped, checkConstants(orThrow(signatureOf(shaped)), constants)));
}
