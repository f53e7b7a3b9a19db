import { forEachStatement, type LoopProgram } from "@residua/ir-core";

/** 1 for a program that starts no tasks, and so needs no pool. */
export function threadsUsedBy({ functions, threads }: LoopProgram): number {
  let startsTasks = false;
  for (const fn of functions) forEachStatement(fn.body, (s) => (startsTasks ||= s.kind === "parallel"));
  return startsTasks ? threads : 1;
}

/**
 * The thread pool of native code, for the addon and for built models. It follows the context's declaration, and a
 * definition of `POOL_THREADS`, the most threads that it may be asked for.
 */
export const THREAD_POOL_SOURCE = `/* Fork and join. Each thread has a seat, with a range of tasks: one word, with the next task in its low half and the
   end in its high half. The owner claims from the front and others steal from the back, so a thread meets the same
   rows in consecutive kernels, and the caller finishes the work of any worker that is late or asleep.

   What a short job costs is cache lines that pass between cores one after another. So the seat also has its own copy
   of the job, and its own count of unfinished tasks: one line goes out to each worker, and comes back. A thread reads
   a seat's job only while it holds a claim there, and the job cannot change until that claim is counted as done. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

/* A few hundred microseconds: longer than the usual gap between kernels, and than a wake-up takes. */
enum { POOL_SPINS = 16384, POOL_SPINS_PER_YIELD = 2048 };

typedef struct thread_pool thread_pool;

typedef struct {
  _Alignas(128) _Atomic uint64_t range;
  _Atomic int64_t pending;
  residua_task *task;
  _Alignas(8) char arguments[88];
  thread_pool *pool;
  pthread_t thread;
} pool_seat;

/* All but the seats is written only when it changes, so it stays in every core's cache. */
struct thread_pool {
  const residua_machine *context;
  uint64_t mode;
  atomic_bool sleeping, stopping;
  int threads, started;
  pthread_mutex_t mutex;
  pthread_cond_t woken;
  pool_seat seats[POOL_THREADS];
};

/* A job whose arguments do not fit a seat. */
typedef struct { residua_task *task; const void *arguments; } long_job;

static void run_long_job(const residua_machine *context, const void *arguments, int64_t task, int64_t thread) {
  long_job job;
  memcpy(&job, arguments, sizeof job);
  job.task(context, job.arguments, task, thread);
}

/* The floating-point mode says how to round, and whether denormals are flushed. Workers follow the caller's. */
#if defined(__x86_64__)
#define RELAX() __builtin_ia32_pause()
#define FLUSH_DENORMALS 0x8040u
static inline uint64_t float_mode(void) { return __builtin_ia32_stmxcsr() & ~0x3fu; }
static inline void set_float_mode(uint64_t mode) { __builtin_ia32_ldmxcsr((unsigned)mode); }
#elif defined(__aarch64__)
#define RELAX() __asm__ volatile("isb")
#define FLUSH_DENORMALS 0x1000000u
static inline uint64_t float_mode(void) {
  uint64_t mode;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
static inline void set_float_mode(uint64_t mode) { __asm__ volatile("msr fpcr, %0" : : "r"(mode)); }
#else
#define RELAX() ((void)0)
#define FLUSH_DENORMALS 0u
static inline uint64_t float_mode(void) { return 0; }
static inline void set_float_mode(uint64_t mode) { (void)mode; }
#endif

static bool has_tasks(uint64_t range) { return (int32_t)range < (int32_t)(range >> 32); }
static bool seat_has_tasks(pool_seat *seat) { return has_tasks(atomic_load_explicit(&seat->range, memory_order_relaxed)); }

/* Yields now and then, in case the thread that is waited for shares this core. */
static void pool_relax(unsigned spins) {
  if (spins % POOL_SPINS_PER_YIELD == 0) sched_yield();
  else RELAX();
}

/* Runs what it can claim at one seat, and gives the number of those tasks. */
static int64_t pool_claim(thread_pool *pool, pool_seat *seat, int thread) {
  const bool own = seat == &pool->seats[thread];
  int64_t done = 0;
  while (seat_has_tasks(seat)) {
    uint64_t range = atomic_fetch_add_explicit(&seat->range, own ? 1 : UINT64_MAX << 32, memory_order_acquire);
    if (!has_tasks(range)) break;
    if (done++ == 0 && thread > 0 && float_mode() != pool->mode) set_float_mode(pool->mode);
    seat->task(pool->context, seat->arguments, own ? (int32_t)range : (int32_t)(range >> 32) - 1, thread);
  }
  return done;
}

/* Visits the seats from the given distance after the thread's own. */
static void pool_drain(thread_pool *pool, int thread, int distance) {
  for (; distance < pool->threads; distance++) {
    pool_seat *seat = &pool->seats[(thread + distance) % pool->threads];
    int64_t done = pool_claim(pool, seat, thread);
    if (done > 0) atomic_fetch_sub_explicit(&seat->pending, done, memory_order_release);
  }
}

static void *pool_serve(void *argument) {
  pool_seat *seat = argument;
  thread_pool *pool = seat->pool;
  while (!pool->stopping) {
    pool_drain(pool, (int)(seat - pool->seats), 0);
    unsigned spins = 1;
    while (spins < POOL_SPINS && !seat_has_tasks(seat) && !pool->stopping) pool_relax(spins++);
    if (spins < POOL_SPINS) continue;
    pthread_mutex_lock(&pool->mutex);
    pool->sleeping = true;
    if (!seat_has_tasks(seat) && !pool->stopping) pthread_cond_wait(&pool->woken, &pool->mutex);
    pthread_mutex_unlock(&pool->mutex);
  }
  return NULL;
}

static void pool_wake(thread_pool *pool) {
  pthread_mutex_lock(&pool->mutex);
  pool->sleeping = false;
  pthread_mutex_unlock(&pool->mutex);
  pthread_cond_broadcast(&pool->woken);
}

static void pool_run(thread_pool *pool, const residua_machine *context, residua_task *task, const void *arguments,
                     size_t bytes, int64_t count) {
  if (count <= 1 || pool->started == 1 || count >= INT32_MAX / 2) {
    for (int64_t i = 0; i < count; i++) task(context, arguments, i, 0);
    return;
  }
  const long_job job = {task, arguments};
  if (bytes > sizeof pool->seats->arguments) task = run_long_job, arguments = &job, bytes = sizeof job;
  if (pool->context != context) pool->context = context;
  if (pool->mode != float_mode()) pool->mode = float_mode();
  int64_t end = count;
  for (int i = pool->threads - 1; i >= 0; i--) {
    /* The caller keeps the first task, so it starts without waiting for these stores. */
    const int64_t start = i == 0 ? 1 : (i * count + pool->threads - 1) / pool->threads;
    pool_seat *seat = &pool->seats[i];
    seat->task = task;
    for (size_t at = 0; at < bytes; at += 8) memcpy(seat->arguments + at, (const char *)arguments + at, 8);
    atomic_store_explicit(&seat->pending, end - start, memory_order_relaxed);
    atomic_store_explicit(&seat->range, (uint64_t)end << 32 | (uint64_t)start, memory_order_release);
    end = start;
  }
  if (pool->sleeping) pool_wake(pool);
  task(context, arguments, 0, 0);
  int64_t uncounted = pool_claim(pool, pool->seats, 0);
  pool_drain(pool, 0, 1);
  for (int i = 0; i < pool->threads; i++, uncounted = 0)
    for (unsigned spins = 1; atomic_load_explicit(&pool->seats[i].pending, memory_order_acquire) > uncounted; spins++)
      pool_relax(spins);
}

/* The pool must be zeroed. If the system has too few threads to give, the others take their share. */
static void pool_start(thread_pool *pool, int threads) {
  pool->threads = threads;
  pthread_mutex_init(&pool->mutex, NULL);
  pthread_cond_init(&pool->woken, NULL);
  for (pool->started = 1; pool->started < threads; pool->started++) {
    pool_seat *seat = &pool->seats[pool->started];
    seat->pool = pool;
    if (pthread_create(&seat->thread, NULL, pool_serve, seat) != 0) break;
  }
}

static void pool_stop(thread_pool *pool) {
  pool->stopping = true;
  pool_wake(pool);
  for (int i = 1; i < pool->started; i++) pthread_join(pool->seats[i].thread, NULL);
  pthread_cond_destroy(&pool->woken);
  pthread_mutex_destroy(&pool->mutex);
}`;
