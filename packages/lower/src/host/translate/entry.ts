import { type Variable, WORKSPACE } from "@residua/ir-core";
import { HEADER } from "@residua/runtime";
import type { Instruction } from "../flow.js";
import { loadAt, offsetsOf } from "../records.js";
import { slotsOf } from "../types.js";
import type { Context } from "./context.js";
import { Translator } from "./translate.js";

/** The body of `@main`, on the arguments that the caller has put in memory. */
export function translateEntry(context: Context): {
  readonly args: readonly Variable[];
  readonly instructions: Instruction[];
} {
  const main = context.module.functions.get("main")!;
  const translator = new Translator(context);
  const record = translator.scope.let("arguments", loadAt("address", WORKSPACE, HEADER.arguments));
  const offsets = offsetsOf(main.params.flatMap((param) => slotsOf(param.type)));
  const args: Variable[] = [];
  const instructions = translator.body(main, ({ name, type }) =>
    translator.receive(name, type, main.span, (results) => {
      for (const result of results)
        translator.scope.emit({
          kind: "let",
          result,
          value: loadAt(result.type, record, offsets[args.push(result) - 1]!),
        });
    }),
  );
  return { args, instructions };
}
