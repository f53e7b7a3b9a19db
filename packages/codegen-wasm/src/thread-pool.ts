// Fork and join inside the module, written as loop IR over atomic instructions.
//
// Each thread has a range of tasks: one 64-bit word, with the next task in its low half and the end in its high half.
// The owner claims from the front and others steal from the back, each with one atomic addition, so a thread meets the
// same rows in consecutive kernels, and the caller finishes the work of any worker that is late or asleep. A thread
// reads the job only while it holds a claim, and the job cannot change until that claim is counted as done: so a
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
import { CONSTANTS_OFFSET, CONTROL, LINE_PAIR } from "./layout.js";

type Parallel = Extract<Statement, { kind: "parallel" }>;

/** Some hundreds of microseconds: longer than the usual gap between kernels, and than a wake-up takes. */
const SPINS = 400_000;
const NAP_NANOSECONDS = 50_000;

const word = (name: keyof typeof CONTROL): Expr => literal("address", CONTROL[name]);
const plain = (name: keyof typeof CONTROL): Expr => cast("index", load("int32", word(name), int(0)));
const rangeOf = (thread: Expr) => offset(word("ranges"), mul(thread, LINE_PAIR));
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
  readRange = (thread: Expr): Expr => this.result("i64.atomic.load", [rangeOf(thread)], "int64");

  wait(name: keyof typeof CONTROL, expected: Expr, nanoseconds: number): void {
    this.result("memory.atomic.wait32", [word(name), expected, literal("int64", nanoseconds)]);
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

function define(name: string, params: string[], write: (b: PoolBuilder, ...params: Variable[]) => void): LoopFunction {
  const b = new PoolBuilder();
  const variables = params.map((param) => variable(param));
  write(b, ...variables);
  return { name: `pool:${name}`, params: variables, results: [], body: b.statements };
}

function fork(b: PoolBuilder, count: Expr): void {
  const threads = b.let("threads", plain("threads"));
  b.if(or(le(threads, 1), le(count, 1)), () => {
    b.for("task", count, (task) => b.call("pool:run", [task, int(0)]));
    b.emit({ kind: "return", values: [] });
  });
  b.set("pending", count);
  const start = b.mutable("start", literal("int64", 0));
  b.for("thread", threads, (thread) => {
    const share = cast("int64", add(mul(add(thread, 1), count), sub(threads, 1)));
    const end = b.let("end", div(share, cast("int64", threads)));
    b.call("i64.atomic.store", [rangeOf(thread), or(shl(end, 32), start)]);
    b.assign(start, end);
  });
  b.if(ne(b.read("sleeping"), 0), () => b.call("pool:wake", []));
  b.call("pool:drain", [int(0)]);

  const spins = b.mutable("spins", 0);
  b.repeat((leaveIf) => {
    const pending = b.read("pending");
    leaveIf(eq(pending, 0));
    b.if(
      lt(spins, SPINS),
      () => b.assign(spins, add(spins, 1)),
      () => {
        b.if(ne(b.read("failed"), 0), () => b.call(".unreachable", []));
        b.if(ne(plain("mayWait"), 0), () => b.wait("pending", pending, NAP_NANOSECONDS));
      },
    );
  });
}

function drain(b: PoolBuilder, thread: Expr): void {
  const threads = b.let("threads", plain("threads"));
  const done = b.mutable("done", 0);
  b.for("distance", threads, (distance) => {
    const beyond = add(thread, distance);
    const owner = b.let("owner", select(lt(beyond, threads), beyond, sub(beyond, threads)));
    const isOwn = eq(distance, 0);
    b.repeat((leaveIf) => {
      leaveIf(isEmpty(b.readRange(owner)));
      const step = select(isOwn, literal("int64", 1), literal("int64", -(2 ** 32)));
      const range = b.result("i64.atomic.rmw.add", [rangeOf(owner), step], "int64");
      leaveIf(isEmpty(range));
      b.call("pool:run", [select(isOwn, nextOf(range), sub(endOf(range), 1)), thread]);
      b.assign(done, add(done, 1));
    });
  });
  b.if(gt(done, 0), () => b.result("i32.atomic.rmw.add", [word("pending"), sub(0, done)]));
}

/** Returns when there may be work, or the lease has ended. */
function idle(b: PoolBuilder, thread: Expr, lease: Expr): void {
  const isIdle = () => and(isEmpty(b.readRange(thread)), eq(b.read("lease"), lease));
  const spins = b.mutable("spins", 0);
  b.repeat((leaveIf) => {
    b.if(not(isIdle()), () => b.emit({ kind: "return", values: [] }));
    b.assign(spins, add(spins, 1));
    leaveIf(eq(spins, SPINS));
  });
  b.write("sleeping", int(1));
  b.if(isIdle(), () => b.wait("sleeping", int(1), -1));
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

/** Where each argument of a task lies in the job. */
function argumentPlaces(args: readonly ValueType[]): Expr[] {
  let next: number = CONTROL.jobArguments;
  const places = args.map(({ type, lanes }) => {
    const place = literal("address", next);
    next += Math.max(8, byteWidth(type) * lanes);
    return place;
  });
  if (next > CONSTANTS_OFFSET) throw new Error(`a task cannot take ${args.length} arguments`);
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
    return this.threads > 1 ? ["pool:open", "pool:serve", "pool:lease", "pool:fail"] : [];
  }

  register({ name, args }: Parallel): void {
    if (!this.jobs.has(name)) this.jobs.set(name, { kind: this.jobs.size, args });
  }

  /** What a `parallel` statement stands for. */
  launch(s: Parallel): Statement[] {
    if (this.threads === 1) return tasksInTurn(s);
    const b = new PoolBuilder();
    for (const [i, place] of argumentPlaces(s.args).entries()) b.store(place, 0, s.args[i]!);
    b.set("jobKind", int(this.jobs.get(s.name)!.kind));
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
      define("run", ["task", "thread"], (b, task, thread) => {
        const cases = [...this.jobs].map(([name, { args }]) => {
          const loads = argumentPlaces(args).map((place, i) => load(args[i]!.type, place, int(0), args[i]!.lanes));
          return b.collect(() => b.call(name, [task, thread, ...loads]));
        });
        b.emit({ kind: "switch", selector: plain("jobKind"), cases });
      }),
      define("wake", [], (b) => {
        b.write("sleeping", int(0));
        b.result("memory.atomic.notify", [word("sleeping"), int(this.wanted)]);
      }),
      define("open", ["threads", "mayWait"], (b, threads, mayWait) => {
        b.set("threads", threads);
        b.set("mayWait", mayWait);
      }),
      define("lease", ["lease"], (b, lease) => {
        b.write("lease", lease);
        b.call("pool:wake", []);
      }),
      define("fail", [], (b) => b.write("failed", int(1))),
    ];
  }
}
