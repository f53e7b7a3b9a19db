import { type Func, printType, printVariable } from "@residua/ir-core";
import { inspect, type Signature, type TypeSignature } from "residua";
import { printTypeSignature } from "residua/formats";
import { compileOptions } from "../compile-options.js";
import type { CompileFlags } from "../flags.js";
import { withSource } from "../source.js";
import { print, printJson, table } from "../terminal.js";

function describeFunction(name: string, { typeParams, params, resultType }: Func) {
  return {
    name,
    typeParams: typeParams.map((param) => param.name),
    params: params.map((param) => ({ name: param.name, type: printType(param.type) })),
    result: printType(resultType),
  };
}

function printFunction({ name, typeParams, params, result }: ReturnType<typeof describeFunction>): string {
  const generics = typeParams.length > 0 ? `[${typeParams.join(", ")}]` : "";
  return `def @${name}${generics}(${params.map((param) => `${printVariable(param.name)}: ${param.type}`).join(", ")}) -> ${result}`;
}

function describeModel({ params, result, outputNames = [] }: Signature) {
  const port = (name: string, type: TypeSignature) => ({
    name,
    type: printTypeSignature(type),
    ...(type.kind === "tensor" && { dtype: type.dtype, shape: type.anyRank ? null : type.shape }),
  });
  return {
    inputs: params.map(({ name, type }) => port(name, type)),
    outputs: outputNames.map((name, i) => port(name, result.kind === "tuple" ? result.fields[i]! : result)),
  };
}

export const check = (path: string, flags: CompileFlags): Promise<void> =>
  withSource(path, (file) => {
    const inspection = inspect(file.source, compileOptions(file, flags));
    if (typeof file.source === "string") {
      // The prelude's definitions have no place in the file.
      const own = [...inspection.module(flags.shape ? "fixed" : "typed").functions].filter(([, fn]) => fn.span);
      const functions = own.map(([name, fn]) => describeFunction(name, fn));
      return flags.json
        ? printJson({ functions })
        : print(functions.map(printFunction).join("\n") || "// no functions");
    }
    const { inputs, outputs } = describeModel(inspection.signature());
    if (flags.json) return printJson({ inputs, outputs });
    const rows = (role: string, ports: typeof inputs) => ports.map(({ name, type }) => [role, name, type]);
    print(table([...rows("input", inputs), ...rows("output", outputs)], [0, 1, 2]));
  });
