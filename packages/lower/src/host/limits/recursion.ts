// Removes recursion, because a machine's stack is small and its overflow cannot be survived. Each group of functions
// that call one another becomes one function: a loop around a switch over its states. A tail call sets the argument
// registers and jumps. Any other call first saves the variables that are still needed in a frame on the heap, along
// with the state that resumes the caller, and a return jumps to the state that the top frame names.
import {
  bodiesOf,
  declaredBy,
  descend,
  type Expr,
  eq,
  forEachStatement,
  type Label,
  type LoopFunction,
  operandsOf,
  runWork,
  type ScalarType,
  type Statement,
  StatementBuilder,
  type Target,
  type Variable,
  variable,
  type Work,
} from "@residua/ir-core";
import { RECORD, recordBytes } from "@residua/runtime";
import type { Heap } from "../emit/heap.js";
import type { ProgramState } from "../emit/program-state.js";
import { int32, loadAt, NULL, storeAt, typesOf, zeroOf } from "../records.js";
import { callGroups } from "./call-graph.js";
import { Pauses } from "./pauses.js";
import { Registers } from "./registers.js";
import { rewriteBody } from "./rewrite.js";
import { forEachVariable, freeVariables } from "./variables.js";

type Body = readonly Statement[];
type CallStatement = Extract<Statement, { kind: "call" }>;

/** A frame starts with the frame below it, and the state that resumes it. */
const FRAME = { below: 0, state: RECORD.pointers } as const;

/** What follows some statements: the variables that it needs, and the jump there, if it is not just the next statement. */
interface Sequel {
  readonly live: ReadonlySet<Variable>;
  readonly jump: Body;
}

function isTailCall(body: Body, at: number): boolean {
  const [call, next] = [body[at] as CallStatement, body[at + 1]];
  if (next?.kind !== "return" || next.values.length !== call.results.length) return false;
  return call.results.every((result, i) => result === next.values[i]);
}

class Group {
  private readonly places: ReadonlyMap<string, number>;
  private readonly args: Registers;
  private readonly results: Registers;
  private readonly state = variable("state", "int32");
  private readonly frame = variable("frame", "address");
  private readonly dispatch: Label = { name: "dispatch" };
  private readonly states: Body[] = [];
  /** The variables that live on from one state to another. */
  private readonly lasting = new Set<Variable>();
  /** The calls that need a frame, and the statements that hold one. */
  private readonly suspending = new Set<Statement>();
  readonly isRecursive: boolean;

  constructor(
    private readonly name: string,
    private readonly members: readonly LoopFunction[],
    private readonly heap: Heap,
    private readonly pauses: Pauses | undefined,
  ) {
    this.places = new Map(members.map((fn, place) => [fn.name, place]));
    this.args = new Registers(
      "argument",
      members.map((fn) => typesOf(fn.params)),
    );
    this.results = new Registers("result", members.map(resultTypes));
    this.isRecursive = members.map((fn) => runWork(this.findCalls(fn.body))).some((found) => found.calls);
  }

  private *findCalls(body: Body): Work<{ calls: boolean; suspends: boolean }> {
    let [calls, suspends] = [false, false];
    for (const [at, s] of body.entries()) {
      const isInner = s.kind === "call" && this.places.has(s.name);
      calls ||= isInner;
      if (isInner && !isTailCall(body, at)) this.suspending.add(s);
      for (const nested of bodiesOf(s)) {
        const found = yield* descend(this.findCalls(nested));
        calls ||= found.calls;
        if (found.suspends) this.suspending.add(s);
      }
      suspends ||= this.suspending.has(s);
    }
    return { calls, suspends };
  }

  private jump(code: StatementBuilder, state: Expr): void {
    code.assign(this.state, state);
    code.emit({ kind: "continue", label: this.dispatch });
  }

  private addState(body: Body, live: Iterable<Variable>): number {
    for (const variable of live) this.lasting.add(variable);
    return this.members.length + this.states.push(body) - 1;
  }

  /** Replaces a call that needs a frame with the saving of one and a tail call, and makes a state of the `rest`. */
  private suspend(call: CallStatement, rest: Body, live: ReadonlySet<Variable>): Statement[] {
    const { frame, heap } = this;
    const saved = [...live].filter((variable) => !call.results.includes(variable));
    const bytes = recordBytes(saved.length);
    const code = new StatementBuilder();
    const resume = code.collect(() => {
      const top = code.let("top", frame);
      for (const [i, variable] of saved.entries()) code.assign(variable, loadAt(variable.type, top, recordBytes(i)));
      code.assign(frame, loadAt("address", top, FRAME.below));
      heap.free(code, top, bytes);
      const registers = this.results.assign(typesOf(call.results));
      for (const [i, variable] of call.results.entries())
        code.emit({ kind: "let", variable, value: registers[i]!, mutable: false });
    });
    const state = this.addState(resume.concat(rest), saved);
    const top = heap.allocate(code, bytes);
    storeAt(code, top, FRAME.below, frame);
    storeAt(code, top, FRAME.state, int32(state));
    for (const [i, variable] of saved.entries()) storeAt(code, top, recordBytes(i), variable);
    code.assign(frame, top);
    code.call(call.name, call.args);
    return code.statements;
  }

  /** Cuts `body` into states at the calls that need a frame. It gives the first part, and what that needs. */
  private *cut(body: Body, sequel: Sequel): Work<{ body: Body; live: Set<Variable> }> {
    let live = new Set(sequel.live);
    let backwards = sequel.jump.toReversed();
    for (const s of body.toReversed()) {
      if (s.kind === "return") [live, backwards] = [new Set(), []];
      if (!this.suspending.has(s)) backwards.push(s);
      else if (s.kind === "call") backwards = this.suspend(s, backwards.reverse(), live).reverse();
      else {
        const code = new StatementBuilder();
        if (backwards.length > 0) this.jump(code, int32(this.addState(backwards.reverse(), live)));
        const join = { live, jump: code.statements };
        const arms: Body[] = [];
        live = new Set();
        for (const nested of bodiesOf(s)) {
          const arm = yield* descend(this.cut(nested, join));
          arms.push(arm.body);
          for (const variable of arm.live) live.add(variable);
        }
        backwards = [
          s.kind === "if" ? { ...s, ifTrue: arms[0]!, ifFalse: arms[1]! } : ({ ...s, cases: arms } as Statement),
        ];
      }
      for (const variable of s.kind === "assign" ? [s.variable] : declaredBy(s)) live.delete(variable);
      // A branch's results are assigned in one state and declared in another.
      if (s.kind === "assign") this.lasting.add(s.variable);
      if (this.suspending.has(s))
        for (const operand of operandsOf(s)) forEachVariable(operand, (variable) => live.add(variable));
      else for (const variable of freeVariables([s])) live.add(variable);
    }
    return { body: backwards.reverse(), live };
  }

  /** One state, with its calls and returns as jumps. A call of the state's own function stays in a loop of its own. */
  private finishState(body: Body, state: number): Body {
    const again: Label = { name: "again" };
    const { frame, lasting } = this;
    let repeats = false;
    const finished = rewriteBody(body, (s, code) => {
      if (s.kind === "call" && this.places.has(s.name)) {
        const callee = this.places.get(s.name)!;
        this.args.set(code, s.args);
        repeats ||= callee === state;
        if (callee === state) code.emit({ kind: "continue", label: again });
        else this.jump(code, int32(callee));
      } else if (s.kind === "return") {
        const leave = (values: readonly Expr[]) => code.emit({ kind: "return", values: this.results.spread(values) });
        if (this.suspending.size === 0) return leave(s.values);
        this.results.set(code, s.values);
        code.if(eq(frame, NULL), () => leave(this.results.assign(typesOf(s.values))));
        this.jump(code, loadAt("int32", frame, FRAME.state));
      } else if (s.kind === "let" && lasting.has(s.variable)) code.assign(s.variable, s.value);
      else if (s.kind === "call") {
        const results = s.results.map((result) => (lasting.has(result) ? variable(result.name, result.type) : result));
        code.emit({ ...s, results });
        for (const [i, result] of s.results.entries()) if (lasting.has(result)) code.assign(result, results[i]!);
      } else code.emit(s);
    });
    const turn = this.pauses && state < this.members.length ? this.pauses.countTurn().concat(finished) : finished;
    return repeats ? [{ kind: "block", label: again, body: turn }] : turn;
  }

  /** The group as one function, which takes the argument registers, a state and a frame. */
  merge(): LoopFunction {
    const entries = this.members.map((fn) => {
      const registers = this.args.assign(typesOf(fn.params));
      const start = fn.params.map(
        (param, i): Statement => ({ kind: "let", variable: param, value: registers[i]!, mutable: false }),
      );
      const body = start.concat(fn.body);
      return this.suspending.size > 0 ? runWork(this.cut(body, { live: new Set(), jump: [] })).body : body;
    });
    const cases = entries.concat(this.states).map((body, state) => this.finishState(body, state));
    const code = new StatementBuilder();
    const declare = (declared: Variable, value: Expr) =>
      code.emit({ kind: "let", variable: declared, value, mutable: true });
    const carried = [...this.args.all, this.state, this.frame];
    const params = carried.map(copyOf);
    for (const [i, register] of carried.entries()) declare(register, params[i]!);
    if (this.suspending.size > 0)
      for (const unset of [...this.results.all, ...this.lasting]) declare(unset, zeroOf(unset.type));
    const body: Body =
      cases.length > 1
        ? [{ kind: "block", label: this.dispatch, body: [{ kind: "switch", selector: this.state, cases }] }]
        : cases[0]!;
    const merged = { name: this.name, params, results: this.results.all.map(({ type }) => ({ type, lanes: 1 })) };
    return this.pauses?.allow({ ...merged, body }, code, carried) ?? { ...merged, body: code.statements.concat(body) };
  }

  /** What outside callers know as `fn`. */
  doorway(fn: LoopFunction): LoopFunction {
    const params = fn.params.map(copyOf);
    const results = this.results.all.map(copyOf);
    const values = this.results.assign(resultTypes(fn)).map((register) => results[this.results.all.indexOf(register)]!);
    const args = [...this.args.spread(params), int32(this.places.get(fn.name)!), NULL];
    const call: CallStatement = { kind: "call", name: this.name, args, results };
    const leave: Statement = { kind: "return", values };
    return { ...fn, params, body: this.pauses?.callToEnd(call, leave) ?? [call, leave] };
  }
}

const copyOf = ({ name, type }: Variable): Variable => variable(name, type);
const resultTypes = (fn: LoopFunction): ScalarType[] => fn.results.map((result) => result.type);

/** `procedures` with no recursion and no long chain of calls. `entry` calls them, and nothing calls it. */
export function removeRecursion(
  entry: LoopFunction,
  procedures: readonly LoopFunction[],
  { heap, workspace }: Pick<ProgramState, "heap" | "workspace">,
  target: Target,
): LoopFunction[] {
  const groups = callGroups(procedures);
  const groupOf = new Map(groups.flatMap((members) => members.map((fn) => [fn.name, members] as const)));
  const calledFromOutside = new Set<string>();
  for (const fn of [entry, ...procedures])
    forEachStatement(fn.body, (s) => {
      if (s.kind === "call" && groupOf.get(s.name) !== groupOf.get(fn.name)) calledFromOutside.add(s.name);
    });
  return groups.flatMap((members, i) => {
    const group = new Group(`group_${i}`, members, heap, target.jit ? new Pauses(workspace) : undefined);
    if (!group.isRecursive) return members;
    return [group.merge(), ...members.filter((fn) => calledFromOutside.has(fn.name)).map((fn) => group.doorway(fn))];
  });
}
