import { type Atom, type Binding, type Block, descend, tupleType, type Work, withBlocks } from "@residua/ir-core";
import { calleeOf } from "../program/bindings.js";
import { Emitter } from "../program/emitter.js";
import type { Context, Tape, Tapes } from "./context.js";
import { armsOf } from "./paths.js";

/** Copies `bindings` into `out`. Each call and branch that the backward pass has asked about also gives its tape. */
export function* record(context: Context, tapes: Tapes, bindings: readonly Binding[], out: Emitter): Work<void> {
  for (const binding of bindings) {
    const { local, term } = binding;
    const tape = tapes.get(binding);
    out.span = binding.span;
    if (tape) {
      const pair =
        term.kind === "call"
          ? recordCall(context, calleeOf(term)!, term.args, out)
          : yield* recordBranch(context, tapes, binding, tape, out);
      out.define(local, { kind: "project", tuple: pair, index: 0 });
      out.define(tape.local, { kind: "project", tuple: pair, index: 1 });
      continue;
    }
    out.define(local, term);
    // An earlier gradient may have left an adjoint in the shadow.
    if ((term.kind === "refRead" || term.kind === "refWrite") && context.activity.includes(binding))
      context.shadows().clear(out, term.cell);
  }
}

function recordCall(context: Context, callee: string, args: readonly Atom[], out: Emitter): Atom {
  const { forward, start } = context.halvesOf(callee);
  return out.call(forward, start ? [...args, out.construct(start.ctor, [], start.type)] : args);
}

function* recordBranch(context: Context, tapes: Tapes, branch: Binding, tape: Tape, out: Emitter): Work<Atom> {
  const blocks: Block[] = [];
  for (const [i, { body }] of armsOf(branch.term).entries()) {
    const arm = new Emitter(branch.span);
    yield* descend(record(context, tapes, body.bindings, arm));
    const { ctor, saved } = tape.records[i]!;
    blocks.push(arm.finish(arm.tuple([body.result, arm.construct(ctor, saved, tape.local.type)])));
  }
  return out.emit(withBlocks(branch.term, blocks), tupleType([branch.local.type, tape.local.type]));
}
