import type { LoopFunction, LoopProgram } from "@residua/ir-core";
import { type CallGraph, callGraph, returnsDirectly } from "./call-graph.js";
import { CONTEXT_DECLARATION } from "./context.js";
import { Scope } from "./scope.js";
import { StatementPrinter } from "./statements.js";
import { Unit } from "./unit.js";

export interface COptions {
  /** Whether the exports are `static`, for a file that goes on to call them itself. Off by default. */
  readonly internal?: boolean | undefined;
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

const prologue = () => `#include <stdbool.h>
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

${CONTEXT_DECLARATION}`;

const CONTEXT = "const residua_machine *context";

function callOf(graph: CallGraph, name: string, args: readonly string[]): string {
  return `fn_${name}(${(graph.needsContext.has(name) ? ["context", ...args] : args).join(", ")})`;
}

/** A compiler would merge every kernel that is called once into one function, and take far longer over it. */
function qualifiers(graph: CallGraph, { name, inline }: LoopFunction): string {
  if (inline === "always" && !graph.isRecursive(name)) return "INLINE";
  return inline === "never" || graph.hasLoop.has(name) ? "static __attribute__((noinline))" : "static";
}

function printFunction(unit: Unit, graph: CallGraph, fn: LoopFunction): { heading: string; body: string } {
  const scope = new Scope(unit, (name, args) => callOf(graph, name, args));
  const direct = returnsDirectly(graph, fn.name, fn.results.length);
  const params = [
    ...(graph.needsContext.has(fn.name) ? [CONTEXT] : []),
    ...fn.params.map((param) => scope.declare(param, param, true)),
    ...(direct ? [] : fn.results.map((result, i) => unit.declaration(result, `*result${i}`))),
  ];
  const call = `fn_${fn.name}(${params.join(", ") || "void"})`;
  const status = graph.mayAbort.has(fn.name) ? "bool" : "void";
  const heading = `${qualifiers(graph, fn)} ${direct ? unit.declaration(fn.results[0]!, call) : `${status} ${call}`}`;
  new StatementPrinter(scope, graph, fn).printBody();
  return { heading, body: scope.text() };
}

/** What the thread pool calls: it finds the arguments of a task in a structure. */
function printTask(unit: Unit, graph: CallGraph, { name, params }: LoopFunction): string {
  const fields = params.slice(2).map((param, i) => `${unit.declaration(param, `a${i}`)};`);
  const args = ["task", "thread", ...fields.map((_, i) => `given->a${i}`)];
  return [
    ...(fields.length > 0 ? [`typedef struct { ${fields.join(" ")} } arguments_${name};`] : []),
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
  const unit = new Unit();
  const graph = callGraph(program);
  const functions = graph.functions.map((fn) => printFunction(unit, graph, fn));
  const tasks = graph.functions.filter((fn) => graph.tasks.has(fn.name)).map((fn) => printTask(unit, graph, fn));
  const parts = [
    prologue(),
    unit.text(),
    functions.map(({ heading }) => `${heading};`).join("\n"),
    ...tasks,
    ...functions.map(({ heading, body }) => `${heading} {\n${body}\n}`),
    ...program.exports.map((name) => printExport(graph, name, options.internal ?? false)),
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}
