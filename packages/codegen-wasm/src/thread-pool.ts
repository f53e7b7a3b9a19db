// Fork and join inside the module, written as loop IR over atomic instructions.
//
// Each thread has a seat, with a range of tasks: one 64-bit word, with the next task in its low half and the end in its
// high half. The owner claims from the front and others steal from the back, each with one atomic addition, so a thread
// meets the same rows in consecutive kernels, and the caller finishes the work of any worker that is late or asleep.
//
// What a short job costs is cache lines that pass between cores one after another. So the seat also has its own copy of
// the start of the job, and its own count of unfinished tasks: one line goes out to each worker, and comes back. A
// thread reads the job only while it holds a claim, and the job cannot change until that claim is counted as done: so a
// worker may join at any moment.
import {
  add,
  and,
  byteWidth,
  cast,
  div,
  type Expr,
  eq,
  ge,
  gt,
  int,
  type LoopFunction,
  le,
  literal,
  load,
  lt,
  max,
  mul,
  ne,
  not,
  offset,
  or,
  type ScalarType,
  type Statement,
  StatementBuilder,
  select,
  shl,
  shr,
  sub,
  tasksInTurn,
  type ValueType,
  type Variable,
  variable,
} from "@residua/ir-core";
import { CONSTANTS_OFFSET, CONTROL, LINE_PAIR, SEAT } from "./layout.js";

type Parallel = Extract<Statement, { kind: "parallel" }>;

/** Some hundreds of microseconds: longer than the usual gap between kernels, and than a wake-up takes. */
const SPINS = 400_000;
const NAP_NANOSECONDS = 50_000;

const word = (name: keyof typeof CONTROL): Expr => literal("address", CONTROL[name]);
const plain = (name: keyof typeof CONTROL): Expr => cast("index", load("int32", word(name), int(0)));
const seatOf = (thread: Expr) => offset(word("seats"), mul(thread, LINE_PAIR));
const pendingAt = (seat: Expr) => offset(seat, int(SEAT.pending));
const jobAt = (seat: Expr) => offset(seat, int(SEAT.job));
const nextOf = (range: Expr) => cast("index", range);
const endOf = (range: Expr) => cast("index", shr(range, 32));
const isEmpty = (range: Expr) => ge(nextOf(range), endOf(range));

class PoolBuilder extends StatementBuilder {
  /** The result of an instruction, or of a function. */
  result(name: string, args: readonly Expr[], type: ScalarType = "index"): Expr {
    const result = variable("result", type);
    this.call(name, args, [result]);
    return result;
  }

  read = (name: keyof typeof CONTROL): Expr => this.result("i32.atomic.load", [word(name)]);
  write = (name: keyof typeof CONTROL, value: Expr): void => this.call("i32.atomic.store", [word(name), value]);
  set = (name: keyof typeof CONTROL, value: Expr): void => this.store(word(name), 0, cast("int32", value));
  readRange = (seat: Expr): Expr => this.result("i64.atomic.load", [seat], "int64");

  wait(address: Expr, expected: Expr, nanoseconds: number): void {
    this.result("memory.atomic.wait32", [address, expected, literal("int64", nanoseconds)]);
  }

  /** Repeats `body` until the condition that it passes to `leaveIf` holds. */
  repeat(body: (leaveIf: (condition: Expr) => void) => void): void {
    const label = { name: "repeat" };
    const steps = this.collect(() =>
      body((condition) => this.if(condition, () => this.emit({ kind: "break", label }))),
    );
    this.emit({ kind: "block", label, body: [...steps, { kind: "continue", label }] });
  }
}

/** A parameter that is only named is an index. */
function define(
  name: string,
  params: (string | Variable)[],
  write: (b: PoolBuilder, ...params: Variable[]) => void,
): LoopFunction {
  const b = new PoolBuilder();
  const variables = params.map((param) => (typeof param === "string" ? variable(param) : param));
  write(b, ...variables);
  return { name: `pool:${name}`, params: variables, results: [], body: b.statements };
}

function fork(b: PoolBuilder, count: Expr): void {
  const threads = b.let("threads", plain("threads"));
  const runHere = (task: Expr) => b.call("pool:run", [word("job"), task, int(0)]);
  b.if(or(or(le(threads, 1), le(count, 1)), ne(plain("alone"), 0)), () => {
    b.for("task", count, runHere);
    b.emit({ kind: "return", values: [] });
  });
  const end = b.mutable("end", cast("int64", count));
  b.for("step", threads, (step) => {
    const thread = b.let("thread", sub(sub(threads, 1), step));
    const share = div(cast("int64", add(mul(thread, count), sub(threads, 1))), cast("int64", threads));
    // The caller keeps the first task, and saves a claim.
    const start = b.let("start", max(share, 1));
    const seat = b.let("seat", seatOf(thread));
    b.emit({ kind: "copy", to: jobAt(seat), from: word("job"), bytes: int(SEAT.jobBytes) });
    b.store(pendingAt(seat), 0, cast("int32", sub(end, start)));
    b.call("i64.atomic.store", [seat, or(shl(end, 32), start)]);
    b.assign(end, start);
  });
  b.if(ne(b.read("sleeping"), 0), () => b.call("pool:wake", []));
  runHere(int(0));
  b.call("pool:drain", [int(0)]);
  b.for("thread", threads, (thread) => join(b, pendingAt(seatOf(thread))));
}

function join(b: PoolBuilder, counter: Expr): void {
  const spins = b.mutable("spins", 0);
  b.repeat((leaveIf) => {
    const pending = b.result("i32.atomic.load", [counter]);
    leaveIf(eq(pending, 0));
    b.if(
      lt(spins, SPINS),
      () => b.assign(spins, add(spins, 1)),
      () => {
        b.if(ne(b.read("failed"), 0), () => b.call(".unreachable", []));
        b.if(ne(plain("mayWait"), 0), () => b.wait(counter, pending, NAP_NANOSECONDS));
      },
    );
  });
}

function drain(b: PoolBuilder, thread: Expr): void {
  const threads = b.let("threads", plain("threads"));
  b.for("distance", threads, (distance) => {
    const beyond = add(thread, distance);
    const seat = b.let("seat", seatOf(select(lt(beyond, threads), beyond, sub(beyond, threads))));
    const isOwn = eq(distance, 0);
    const done = b.mutable("done", 0);
    b.repeat((leaveIf) => {
      leaveIf(isEmpty(b.readRange(seat)));
      const step = select(isOwn, literal("int64", 1), literal("int64", -(2 ** 32)));
      const range = b.result("i64.atomic.rmw.add", [seat, step], "int64");
      leaveIf(isEmpty(range));
      b.call("pool:run", [jobAt(seat), select(isOwn, nextOf(range), sub(endOf(range), 1)), thread]);
      b.assign(done, add(done, 1));
    });
    b.if(gt(done, 0), () => b.result("i32.atomic.rmw.add", [pendingAt(seat), sub(0, done)]));
  });
}

/** Returns when there may be work, or the lease has ended. */
function idle(b: PoolBuilder, thread: Expr, lease: Expr): void {
  const isIdle = () => and(isEmpty(b.readRange(seatOf(thread))), eq(b.read("lease"), lease));
  const spins = b.mutable("spins", 0);
  b.repeat((leaveIf) => {
    b.if(not(isIdle()), () => b.emit({ kind: "return", values: [] }));
    b.assign(spins, add(spins, 1));
    leaveIf(eq(spins, SPINS));
  });
  b.write("sleeping", int(1));
  b.if(isIdle(), () => b.wait(word("sleeping"), int(1), -1));
}

function serve(b: PoolBuilder, thread: Expr, lease: Expr): void {
  b.repeat((leaveIf) => {
    leaveIf(ne(b.read("lease"), lease));
    b.call("pool:drain", [thread]);
    b.call("pool:idle", [thread, lease]);
  });
  // This thread may have raised the flag just as another went to sleep on it.
  b.call("pool:wake", []);
}

/** A pointer or an index takes four bytes in a job, and not the eight of a slot. */
const storedType = (type: ScalarType): ScalarType => (type === "index" || type === "address" ? "int32" : type);

/** Where each argument lies, after the job's kind: in the copy at `start` if it reaches that far, else in the job itself. */
function argumentPlaces(args: readonly ValueType[], start: Expr): Expr[] {
  let end = 4;
  const places = args.map(({ type, lanes }) => {
    const at = end;
    end += Math.max(4, byteWidth(storedType(type)) * lanes);
    return offset(end <= SEAT.jobBytes ? start : word("job"), int(at));
  });
  if (CONTROL.job + end > CONSTANTS_OFFSET) throw new Error(`a task cannot take ${args.length} arguments`);
  return places;
}

export class ThreadPool {
  private readonly jobs = new Map<string, { readonly kind: number; readonly args: readonly ValueType[] }>();

  constructor(private readonly wanted: number) {}

  /** A program that starts no tasks has no pool. */
  get threads(): number {
    return this.jobs.size > 0 ? this.wanted : 1;
  }

  get exports(): readonly string[] {
    return this.threads > 1 ? ["pool:open", "pool:alone", "pool:serve", "pool:lease", "pool:fail"] : [];
  }

  register({ name, args }: Parallel): void {
    if (!this.jobs.has(name)) this.jobs.set(name, { kind: this.jobs.size, args });
  }

  /** What a `parallel` statement stands for. */
  launch(s: Parallel): Statement[] {
    if (this.threads === 1) return tasksInTurn(s);
    const b = new PoolBuilder();
    for (const [i, place] of argumentPlaces(s.args, word("job")).entries())
      b.store(place, 0, cast(storedType(s.args[i]!.type), s.args[i]!));
    b.set("job", int(this.jobs.get(s.name)!.kind));
    b.call("pool:fork", [s.count]);
    return b.statements;
  }

  functions(): LoopFunction[] {
    if (this.threads === 1) return [];
    return [
      define("fork", ["count"], fork),
      define("drain", ["thread"], drain),
      define("idle", ["thread", "lease"], idle),
      define("serve", ["thread", "lease"], serve),
      define("run", [variable("job", "address"), "task", "thread"], (b, job, task, thread) => {
        const cases = [...this.jobs].map(([name, { args }]) => {
          const loads = argumentPlaces(args, job).map((place, i) => {
            const { type, lanes } = args[i]!;
            return cast(type, load(storedType(type), place, int(0), lanes));
          });
          return b.collect(() => b.call(name, [task, thread, ...loads]));
        });
        b.emit({ kind: "switch", selector: load("int32", job, int(0)), cases });
      }),
      define("wake", [], (b) => {
        b.write("sleeping", int(0));
        b.result("memory.atomic.notify", [word("sleeping"), int(this.wanted)]);
      }),
      define("open", ["threads", "mayWait"], (b, threads, mayWait) => {
        b.set("threads", threads);
        b.set("mayWait", mayWait);
      }),
      define("alone", ["alone"], (b, alone) => b.set("alone", alone)),
      define("lease", ["lease"], (b, lease) => {
        b.write("lease", lease);
        b.call("pool:wake", []);
      }),
      define("fail", [], (b) => b.write("failed", int(1))),
    ];
  }
}
