import * as E from "fp-ts/lib/Either.js";
import {
  inferTypes,
  type Module,
  orRefuse,
  parseModule,
  printDim,
  printModule,
  printType,
  type TensorType,
  type TypeRules,
} from "../src/index.js";

const ARITHMETIC = ["add", "subtract", "multiply", "divide", "negative"];
const COMPARISONS = ["less", "less_equal", "greater", "greater_equal", "equal", "not_equal"];

/** Elementwise operators with no broadcasting, which is all that the language itself needs. */
export const RULES: TypeRules = {
  operatorNames: () => [...ARITHMETIC, ...COMPARISONS],
  sameDim: (a, b) => printDim(a) === printDim(b),
  resultType(op, args) {
    const first = args[0] as TensorType;
    if (args.some((arg) => printType(arg) !== printType(first))) return E.left({ message: `${op} needs equal types` });
    return E.right(COMPARISONS.includes(op) ? { ...first, dtype: "bool" } : first);
  },
};

const load = (text: string) => E.flatMap(parseModule(text), (module) => inferTypes(module, RULES));

export const typed = (text: string): Module => orRefuse(load(text));
export const reprinted = (text: string): string => printModule(orRefuse(parseModule(text)));
export const resultType = (text: string): string => printType(typed(text).functions.get("main")!.resultType);

/** `LINE:COLUMN: message`, or nothing for a good program. */
export function refusal(text: string): string {
  const result = load(text);
  if (E.isRight(result)) return "";
  const { message, span } = result.left;
  return span?.kind === "text" ? `${span.line}:${span.column}: ${message}` : message;
}
