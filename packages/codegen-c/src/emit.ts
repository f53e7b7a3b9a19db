import type { LoopFunction, LoopProgram } from "@residua/ir-core";
import { callable } from "./boxes.js";
import { type CallGraph, callGraph, returnsDirectly } from "./call-graph.js";
import { MACHINE_DECLARATION } from "./context.js";
import { Scope } from "./scope.js";
import { StatementPrinter } from "./statements.js";
import { Unit } from "./unit.js";

export interface COptions {
  /** Whether the exports are `static`, for a file that goes on to call them itself. Off by default. */
  readonly internal?: boolean | undefined;
  /**
   * Whether the file can be compiled in parts at once, to be linked together: each with `-DPARTS=count` and with its own
   * `-DPART=number`, from 0. It then needs both. Off by default.
   */
  readonly divisible?: boolean | undefined;
}

/** Generated code compares and combines whatever its input does, however plain the outcome. */
const HARMLESS_WARNINGS = [
  "pragmas",
  "unknown-warning-option",
  "psabi",
  "type-limits",
  "bool-compare",
  "tautological-compare",
  "bitwise-instead-of-logical",
  "xor-used-as-pow",
];

const prologue = (divisible: boolean) => `#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Only a multiply-add that the program asks for is fused. */
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#else
#pragma GCC optimize("fp-contract=off")
#endif

${HARMLESS_WARNINGS.map((warning) => `#pragma GCC diagnostic ignored "-W${warning}"`).join("\n")}

#define INLINE static inline __attribute__((always_inline, unused))
#define APART ${divisible ? '__attribute__((noinline, visibility("hidden")))' : "static __attribute__((noinline))"}

${MACHINE_DECLARATION}`;

const CONTEXT = "const residua_machine *context";

function callOf(graph: CallGraph, name: string, args: readonly string[]): string {
  return `fn_${name}(${(graph.needsContext.has(name) ? ["context", ...args] : args).join(", ")})`;
}

/** A compiler would merge every kernel that is called once into one function, and take far longer over it. */
function linkageOf(graph: CallGraph, { name, inline }: LoopFunction): "inline" | "apart" | "free" {
  if (inline === "always" && !graph.isRecursive(name)) return "inline";
  return inline === "never" || graph.hasLoop.has(name) ? "apart" : "free";
}

const QUALIFIERS = { inline: "INLINE", apart: "APART", free: "static" } as const;

interface PrintedFunction {
  readonly heading: string;
  readonly body: string;
  readonly isApart: boolean;
}

function printFunction(unit: Unit, graph: CallGraph, fn: LoopFunction): PrintedFunction {
  const linkage = linkageOf(graph, fn);
  const scope = new Scope(unit, (name, args) => callOf(graph, name, args));
  const direct = returnsDirectly(graph, fn.name, fn.results.length);
  for (const param of fn.params) scope.declare(param, param, true);
  const { declarator, opening, macro } = callable(`fn_${fn.name}`, [
    ...(graph.needsContext.has(fn.name) ? [{ name: "context", declaration: CONTEXT }] : []),
    ...fn.params.map((param) => unit.parameter(param, scope.local(param).name)),
    ...(direct ? [] : fn.results).map((result, i) => ({
      name: `result${i}`,
      declaration: unit.declaration(result, `*result${i}`),
    })),
  ]);
  if (macro) unit.define(`fn_${fn.name}`, () => macro);
  const status = graph.mayAbort.has(fn.name) ? "bool" : "void";
  const typed = direct ? unit.declaration(fn.results[0]!, declarator) : `${status} ${declarator}`;
  new StatementPrinter(scope, graph, fn).printBody();
  return { heading: `${QUALIFIERS[linkage]} ${typed}`, body: opening + scope.text(), isApart: linkage === "apart" };
}

const inPart = (number: number, text: string) => `#if ${number} % PARTS == PART\n${text}\n#endif`;

/** Those that are never inlined are dealt out to the parts, longest first. Each part gets the others that it calls. */
function definitions(functions: readonly PrintedFunction[], divisible: boolean): string[] {
  const dealt = functions.filter(({ isApart }) => divisible && isApart).sort((a, b) => b.body.length - a.body.length);
  const numbers = new Map(dealt.map((fn, i) => [fn, i]));
  return functions.map((fn) => {
    const text = `${fn.heading} {\n${fn.body}\n}`;
    return numbers.has(fn) ? inPart(numbers.get(fn)!, text) : text;
  });
}

/** What the thread pool calls: it finds the arguments of a task in a structure. */
function printTask(unit: Unit, graph: CallGraph, { name, params }: LoopFunction): string {
  const fields = params.slice(2).map((param, i) => `${unit.declaration(param, `a${i}`)};`);
  const args = ["task", "thread", ...fields.map((_, i) => `given->a${i}`)];
  return [
    ...(fields.length > 0
      ? [`typedef struct __attribute__((packed, aligned(8), may_alias)) { ${fields.join(" ")} } arguments_${name};`]
      : []),
    `static void task_${name}(${CONTEXT}, const void *arguments, int64_t task, int64_t thread) {`,
    fields.length > 0 ? `  const arguments_${name} *given = arguments;` : "  (void)arguments;",
    ...(graph.needsContext.has(name) ? [] : ["  (void)context;"]),
    `  ${callOf(graph, name, args)};\n}`,
  ].join("\n");
}

function printExport(graph: CallGraph, name: string, internal: boolean): string {
  const call = callOf(graph, name, []);
  const unused = graph.needsContext.has(name) ? "" : "  (void)context;\n";
  const body = graph.mayAbort.has(name) ? `return ${call};` : `${call};\n  return true;`;
  return `${internal ? "static " : ""}bool residua_run_${name}(${CONTEXT}) {\n${unused}  ${body}\n}`;
}

/**
 * C11 with the vector extensions of GCC and Clang. Each export becomes `bool residua_run_NAME(const residua_machine *)`,
 * which is false if it aborts. The program must be free of sizes, 16-bit floats and the operations that lowering expands.
 */
export function emitC(program: LoopProgram, options: COptions = {}): string {
  const { internal = false, divisible = false } = options;
  const unit = new Unit();
  const graph = callGraph(program);
  const functions = graph.functions.map((fn) => printFunction(unit, graph, fn));
  const tasks = graph.functions.filter((fn) => graph.tasks.has(fn.name)).map((fn) => printTask(unit, graph, fn));
  const parts = [
    prologue(divisible),
    unit.text(),
    functions.map(({ heading }) => `${heading};`).join("\n"),
    ...tasks,
    ...definitions(functions, divisible),
    ...program.exports
      .map((name) => printExport(graph, name, internal))
      .map((text) => (divisible ? inPart(0, text) : text)),
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}
