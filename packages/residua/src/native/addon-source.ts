// The C source of the addon through which Node runs compiled programs. It loads each as a plain library, reserves its
// address space so that memory grows without moving, and lends it a pool of threads.
import { MACHINE_DECLARATION } from "@residua/codegen-c";
import { MAX_THREADS } from "./cpus.js";
import { THREAD_POOL_SOURCE } from "./thread-pool-source.js";

/** Node-API is a stable binary interface, so declaring what is used saves users from needing its headers. */
const NODE_API = `typedef void *napi_env, *napi_value, *napi_callback_info;
typedef napi_value napi_callback(napi_env, napi_callback_info);
typedef void napi_finalize(napi_env, void *, void *);
int napi_get_cb_info(napi_env, napi_callback_info, size_t *, napi_value *, napi_value *, void **);
int napi_create_function(napi_env, const char *, size_t, napi_callback *, void *, napi_value *);
int napi_create_double(napi_env, double, napi_value *);
int napi_create_string_utf8(napi_env, const char *, size_t, napi_value *);
int napi_create_object(napi_env, napi_value *);
int napi_create_external_arraybuffer(napi_env, void *, size_t, napi_finalize *, void *, napi_value *);
int napi_detach_arraybuffer(napi_env, napi_value);
int napi_get_value_double(napi_env, napi_value, double *);
int napi_get_value_string_utf8(napi_env, napi_value, char *, size_t, size_t *);
int napi_set_named_property(napi_env, napi_value, const char *, napi_value);
int napi_wrap(napi_env, napi_value, void *, napi_finalize *, void *, void *);
int napi_unwrap(napi_env, napi_value, void **);
int napi_add_env_cleanup_hook(napi_env, void (*)(void *), void *);
int napi_throw_error(napi_env, const char *, const char *);

typedef struct { napi_value values[6]; void *data; } call;

static call call_of(napi_env env, napi_callback_info info) {
  call given;
  size_t count = 6;
  napi_get_cb_info(env, info, &count, given.values, NULL, &given.data);
  return given;
}

static size_t size_of(napi_env env, napi_value value) {
  double number = 0;
  napi_get_value_double(env, value, &number);
  return number < 0x1p62 ? (size_t)number : (size_t)1 << 62;
}

static napi_value number(napi_env env, double value) {
  napi_value result;
  napi_create_double(env, value, &result);
  return result;
}

static napi_value function(napi_env env, napi_callback *callback, void *data) {
  napi_value result;
  napi_create_function(env, "", 0, callback, data, &result);
  return result;
}

static napi_value failure(napi_env env, const char *message) {
  napi_throw_error(env, NULL, message);
  return NULL;
}`;

const MACHINE = `enum { HUGE_PAGE = 2 << 20, GRAIN = 64 << 10, ABORTED = 1, GREW = 2 };

typedef struct machine machine;
typedef struct entry { machine *machine; bool (*run)(const residua_machine *); struct entry *next; } entry;

/* Its address space is set aside whole, so nothing moves. It goes when its handle and all its views have gone. */
struct machine {
  residua_machine context;
  thread_pool *pool;
  void *library;
  entry *entries;
  char *mapping;
  size_t limit, usable, viewed;
  bool flushes, alone;
  int references;
};

static bool make_usable(machine *m, size_t bytes) {
  if (bytes <= m->usable) return true;
  if (bytes > m->limit) return false;
  size_t roomy = m->usable + m->usable / 2;
  size_t wanted = ((bytes > roomy ? bytes : roomy) + GRAIN - 1) / GRAIN * GRAIN;
  if (wanted > m->limit) wanted = m->limit;
  if (mprotect(m->context.constants, wanted, PROT_READ | PROT_WRITE) != 0) return false;
  m->usable = wanted;
  return true;
}

static bool reserve(const residua_machine *context, int64_t bytes) {
  return bytes >= 0 && make_usable(context->owner, (size_t)(context->workspace - context->constants) + (size_t)bytes);
}

static void parallel(const residua_machine *context, residua_task *task, const void *arguments, size_t bytes,
                     int64_t count) {
  machine *m = context->owner;
  if (!m->alone) pool_run(m->pool, context, task, arguments, bytes, count);
  else for (int64_t i = 0; i < count; i++) task(context, arguments, i, 0);
}

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec * 1e-6;
}

static char *map_nothing(void *at, size_t bytes, int protection) {
  return mmap(at, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0), -1, 0);
}

static void release(napi_env env, void *unused, void *held) {
  machine *m = held;
  if (--m->references > 0) return;
  if (m->library) dlclose(m->library);
  if (m->mapping != MAP_FAILED) munmap(m->mapping, m->limit + HUGE_PAGE);
  for (entry *e = m->entries, *next; e; e = next) next = e->next, free(e);
  free(m);
}

static machine *machine_of(napi_env env, napi_value handle) {
  void *m;
  napi_unwrap(env, handle, &m);
  return m;
}

/* Programs with the same number of threads share a pool. Each of Node's own threads has its own set. */
static thread_pool *pool_for(thread_pool **pools, size_t threads) {
  if (!pools[threads] && posix_memalign((void **)&pools[threads], 128, sizeof(thread_pool)) == 0) {
    memset(pools[threads], 0, sizeof(thread_pool));
    pool_start(pools[threads], (int)threads);
  }
  return pools[threads];
}

static void stop_pools(void *all) {
  thread_pool **pools = all;
  for (int i = 0; i <= POOL_THREADS; i++)
    if (pools[i]) pool_stop(pools[i]), free(pools[i]);
  free(pools);
}

static napi_value js_open(napi_env env, napi_callback_info info) {
  call given = call_of(env, info);
  char path[4096];
  napi_get_value_string_utf8(env, given.values[0], path, sizeof path, NULL);
  size_t workspace = size_of(env, given.values[2]), needed = size_of(env, given.values[3]);
  machine *m = calloc(1, sizeof *m);
  if (!m) return failure(env, "out of memory");
  m->references = 1;
  m->flushes = size_of(env, given.values[5]);
  m->limit = size_of(env, given.values[4]);
  while ((m->mapping = map_nothing(NULL, m->limit + HUGE_PAGE, PROT_NONE)) == MAP_FAILED && m->limit / 2 > needed)
    m->limit = m->limit / 2 / GRAIN * GRAIN;
  napi_value handle;
  napi_create_object(env, &handle);
  napi_wrap(env, handle, m, release, m, NULL);
  if (m->mapping == MAP_FAILED) return failure(env, "out of address space");

  char *base = m->mapping + -(uintptr_t)m->mapping % HUGE_PAGE;
  m->context = (residua_machine){base, base + workspace, parallel, reserve, milliseconds, m};
#ifdef MADV_HUGEPAGE
  /* Only a huge page that is usable throughout is given, so a small program stays small. */
  madvise(base, m->limit, MADV_HUGEPAGE);
#endif
  m->pool = pool_for(given.data, size_of(env, given.values[1]));
  if (!m->pool || !make_usable(m, needed)) return failure(env, "out of memory");
  m->library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!m->library) return failure(env, dlerror());
  napi_set_named_property(env, handle, "base", number(env, (double)(uintptr_t)base));
  napi_set_named_property(env, handle, "threads", number(env, m->pool->started));
  return handle;
}

static napi_value js_run(napi_env env, napi_callback_info info) {
  entry *e;
  napi_get_cb_info(env, info, NULL, NULL, NULL, (void **)&e);
  machine *m = e->machine;
  uint64_t mode = m->flushes ? float_mode() : 0;
  if (m->flushes) set_float_mode(mode | FLUSH_DENORMALS);
  int status = e->run(&m->context) ? 0 : ABORTED;
  if (m->flushes) set_float_mode(mode);
  if (m->usable != m->viewed) status |= GREW;
  return status ? number(env, status) : NULL;
}

static napi_value js_entry(napi_env env, napi_callback_info info) {
  call given = call_of(env, info);
  machine *m = machine_of(env, given.values[0]);
  char symbol[1024];
  napi_get_value_string_utf8(env, given.values[1], symbol, sizeof symbol, NULL);
  void *run = dlsym(m->library, symbol);
  entry *e = run ? malloc(sizeof *e) : NULL;
  if (!e) return NULL;
  *e = (entry){m, (bool (*)(const residua_machine *))run, m->entries};
  m->entries = e;
  return function(env, js_run, e);
}

static napi_value js_set_alone(napi_env env, napi_callback_info info) {
  call given = call_of(env, info);
  machine_of(env, given.values[0])->alone = size_of(env, given.values[1]);
  return NULL;
}

static napi_value js_view(napi_env env, napi_callback_info info) {
  call given = call_of(env, info);
  machine *m = machine_of(env, given.values[0]);
  napi_value buffer;
  if (!make_usable(m, size_of(env, given.values[1]))) return NULL;
  if (napi_create_external_arraybuffer(env, m->context.constants, m->usable, release, m, &buffer) != 0)
    return failure(env, "this runtime allows no external buffers");
  m->references++;
  m->viewed = m->usable;
  return buffer;
}

static napi_value js_detach(napi_env env, napi_callback_info info) {
  napi_detach_arraybuffer(env, call_of(env, info).values[0]);
  return NULL;
}

/* The pages go at once. The addresses stay valid until the collector has seen the last view go. */
static napi_value js_close(napi_env env, napi_callback_info info) {
  machine *m = machine_of(env, call_of(env, info).values[0]);
  map_nothing(m->context.constants, m->usable, PROT_READ | PROT_WRITE);
  dlclose(m->library);
  m->library = NULL;
  return NULL;
}`;

const REGISTRATION = `static const char *cpu_family(void) {
#if defined(__x86_64__)
  __builtin_cpu_init();
#define HAS __builtin_cpu_supports
  if (HAS("avx512f") && HAS("avx512vl") && HAS("avx512bw") && HAS("avx512dq")) return "avx512";
  if (HAS("avx2") && HAS("fma") && HAS("bmi2")) return "avx2";
  if (HAS("sse4.2")) return "sse4";
#elif defined(__aarch64__)
  return "neon";
#endif
  return "generic";
}

napi_value napi_register_module_v1(napi_env env, napi_value exports) {
  thread_pool **pools = calloc(POOL_THREADS + 1, sizeof *pools);
  if (!pools) return failure(env, "out of memory");
  napi_add_env_cleanup_hook(env, stop_pools, pools);
  napi_value family;
  napi_create_string_utf8(env, cpu_family(), strlen(cpu_family()), &family);
  napi_set_named_property(env, exports, "cpu", family);
#ifdef _SC_LEVEL2_CACHE_SIZE
  napi_set_named_property(env, exports, "l1Bytes", number(env, sysconf(_SC_LEVEL1_DCACHE_SIZE)));
  napi_set_named_property(env, exports, "l2Bytes", number(env, sysconf(_SC_LEVEL2_CACHE_SIZE)));
#endif
  napi_set_named_property(env, exports, "open", function(env, js_open, pools));
  napi_set_named_property(env, exports, "entry", function(env, js_entry, NULL));
  napi_set_named_property(env, exports, "setAlone", function(env, js_set_alone, NULL));
  napi_set_named_property(env, exports, "view", function(env, js_view, NULL));
  napi_set_named_property(env, exports, "detach", function(env, js_detach, NULL));
  napi_set_named_property(env, exports, "close", function(env, js_close, NULL));
  return exports;
}`;

const HEADERS = ["dlfcn", "stdbool", "stdint", "stdlib", "string", "sys/mman", "time", "unistd"];

/** One addon serves every program. Programs are plain libraries, which it can unload again as Node never would. */
export function addonSource(): string {
  const includes = HEADERS.map((header) => `#include <${header}.h>`).join("\n");
  const pool = `#define POOL_THREADS ${MAX_THREADS}\n${THREAD_POOL_SOURCE}`;
  return [`#define _GNU_SOURCE\n${includes}`, MACHINE_DECLARATION, pool, NODE_API, MACHINE, REGISTRATION, ""].join(
    "\n\n",
  );
}
