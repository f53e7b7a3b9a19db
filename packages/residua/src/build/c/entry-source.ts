import { alignUp, ENTRY, WEIGHTS_HEADER_BYTES } from "@residua/runtime";
import { THREAD_POOL_SOURCE } from "../../native/thread-pool-source.js";
import { CONTEXT_ALIGNMENT, contextBytes, type Plan } from "./plan.js";

const threadedParts = (prefix: string, threads: number) => ({
  pool: `#include <unistd.h>\n#define POOL_THREADS ${threads}\n${THREAD_POOL_SOURCE}\n\n`,
  member: "\n  thread_pool pool;",
  hook: `
static void run_tasks(const residua_machine *machine, residua_task *task, const void *arguments, size_t bytes,
    int64_t count) {
  pool_run(&((${prefix}_context *)machine->owner)->pool, machine, task, arguments, bytes, count);
}
`,
  start: `
  made->machine.parallel = run_tasks;
  if (threads == 0) threads = (int)sysconf(_SC_NPROCESSORS_ONLN);
  pool_start(&made->pool, threads < 1 ? 1 : threads < POOL_THREADS ? threads : POOL_THREADS);`,
  stop: "if (context) pool_stop(&context->pool);",
});

const UNTHREADED_PARTS = { pool: "", member: "", hook: "", start: "", stop: "(void)context;" };

/** The functions that model.h declares. They follow the definition of `WEIGHTS` if it is embedded, else of `STAMP`. */
export function entrySource({ api: { prefix, upper }, description, threads, embedWeights }: Plan): string {
  const threading = threads > 1 ? threadedParts(prefix, threads) : UNTHREADED_PARTS;
  const checkWeights = `
  if (!weights || weights_bytes != ${upper}_WEIGHTS_BYTES || memcmp(weights, STAMP, sizeof STAMP - 1) != 0)
    return ${upper}_BAD_WEIGHTS;`;
  return `${threading.pool}enum { CONTEXT_ALIGNMENT = ${CONTEXT_ALIGNMENT}, CONTEXT_BYTES = ${contextBytes(threads)} };
/* A vector may reach a little past the last tensor. */
#define SET_ASIDE ((size_t)CONTEXT_ALIGNMENT + CONTEXT_BYTES + ALIGNMENT)

struct ${prefix}_context {
  residua_machine machine;
  size_t capacity, peak;
  bool exhausted;
  const char *error;${threading.member}
};
_Static_assert(sizeof(${prefix}_context) <= CONTEXT_BYTES, "the context must fit its place in the workspace");

static bool has_room(const residua_machine *machine, int64_t bytes) {
  ${prefix}_context *context = machine->owner;
  context->exhausted = (uint64_t)bytes > context->capacity;
  if (!context->exhausted && (size_t)bytes > context->peak) context->peak = (size_t)bytes;
  return !context->exhausted;
}
${threading.hook}
${prefix}_status ${prefix}_init(${prefix}_context **context,${embedWeights ? "" : " const void *weights, size_t weights_bytes,"}
    void *workspace, size_t workspace_bytes, int threads) {
  if (context) *context = NULL;
  if (!context || !workspace || threads < 0) return ${upper}_BAD_ARGUMENT;${embedWeights ? "" : checkWeights}
  if (workspace_bytes < ${upper}_WORKSPACE_BYTES) return ${upper}_OUT_OF_MEMORY;
  void *start = (char *)workspace + -(uintptr_t)workspace % CONTEXT_ALIGNMENT;
  ${prefix}_context *made = memset(start, 0, sizeof *made);
  made->machine.constants = (char *)(uintptr_t)${embedWeights ? "WEIGHTS" : `weights + ${WEIGHTS_HEADER_BYTES}`};
  made->machine.workspace = (char *)start + CONTEXT_BYTES;
  made->machine.reserve = has_room;
  made->machine.owner = made;
  made->capacity = workspace_bytes - SET_ASIDE;
  made->peak = ${upper}_WORKSPACE_BYTES - SET_ASIDE;
  made->error = "";${threading.start}
  *context = made;
  return ${upper}_OK;
}

static ${prefix}_status stop_with(${prefix}_context *context, ${prefix}_status status, const char *error) {
  context->error = context->exhausted ? "the workspace is too small" : error;
  return context->exhausted ? ${upper}_OUT_OF_MEMORY : status;
}

${prefix}_status ${prefix}_run(${prefix}_context *context, const ${prefix}_inputs *inputs, ${prefix}_outputs *outputs) {
  if (!context) return ${upper}_BAD_ARGUMENT;
  context->exhausted = false;
  if (!inputs || !outputs) return stop_with(context, ${upper}_BAD_ARGUMENT, "the inputs or the outputs are null");
  transfer t = {.workspace = context->machine.workspace, .end = ${alignUp(description.workspaceBytes)}u, .capacity = context->capacity};
  const bool placed = place_inputs(&t, inputs);
  if (placed && !residua_run_${ENTRY}(&context->machine))
    return stop_with(context, ${upper}_FAILED, FAILURES[(int32_t)load_slot(t.workspace + HEADER_FAILURE)]);
  if (placed && get_outputs(&t, outputs) && has_room(&context->machine, (int64_t)t.end))
    return stop_with(context, ${upper}_OK, "");
  context->exhausted = !t.mismatch;
  return stop_with(context, placed ? ${upper}_FAILED : ${upper}_BAD_ARGUMENT, t.mismatch);
}

const char *${prefix}_error(const ${prefix}_context *context) { return context ? context->error : "there is no context"; }

size_t ${prefix}_workspace_used(const ${prefix}_context *context) { return context ? SET_ASIDE + context->peak : 0; }

void ${prefix}_destroy(${prefix}_context *context) { ${threading.stop} }
`;
}
