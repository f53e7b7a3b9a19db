import { type Expr, type Variable, variable } from "@residua/ir-core";
import type { Call, Definition, Instruction, Procedure } from "../flow.js";
import type { Context } from "../translate/context.js";
import { type Block, blocksOf, pruned, rewriteInstructions } from "./blocks.js";

export const fresh = ({ name, type }: Variable): Variable => variable(name, type);

/**
 * A procedure that calls itself, as it is being rewritten. Where a rewrite needs state from turn to turn, the turns move
 * to a procedure with more parameters, and the first one only sets that state up and finishes with it.
 */
export class Loop {
  body: Instruction[];
  readonly params: readonly Variable[];
  /** The parameters that every turn passes on unchanged. */
  readonly steady: Set<Expr>;
  /** What runs before the first turn. */
  readonly opening: Instruction[] = [];
  /** Each runs after the last turn, and may replace the loop's results. */
  readonly closings: ((results: Variable[]) => Block)[] = [];
  private readonly carried: { readonly param: Variable; readonly first: Expr; readonly next: (call: Call) => Expr }[] =
    [];

  constructor(
    readonly context: Context,
    readonly procedure: Procedure,
    { params, body }: Definition,
  ) {
    this.params = params;
    this.body = pruned(body);
    const calls = this.calls();
    this.steady = new Set(params.filter((param, i) => calls.every(({ args }) => args[i] === param)));
  }

  isTurn(instruction: Instruction): instruction is Call {
    return instruction.kind === "call" && instruction.callee === this.procedure;
  }

  calls(): Call[] {
    return blocksOf(this.body).flatMap((block) => block.filter((instruction) => this.isTurn(instruction)));
  }

  /** The blocks that run once at most, on the way out. Where one turn starts several, there are none. */
  exits(): Set<Block> {
    const blocks = blocksOf(this.body);
    const turns = new Map<Block, number>();
    const armsOf = (instruction: Instruction) => (instruction.kind === "branch" ? instruction.arms : []);
    const mostTurns = (instruction: Instruction) =>
      armsOf(instruction).reduce((most, arm) => Math.max(most, turns.get(arm)!), Number(this.isTurn(instruction)));
    for (const block of blocks.toReversed())
      turns.set(
        block,
        block.reduce((sum, instruction) => sum + mostTurns(instruction), 0),
      );
    const exits = new Set<Block>();
    for (const block of turns.get(this.body)! > 1 ? [] : blocks)
      for (const instruction of block) {
        const continues = mostTurns(instruction) > 0;
        for (const arm of armsOf(instruction))
          if (exits.has(block) || (continues && turns.get(arm) === 0)) exits.add(arm);
      }
    return exits;
  }

  /** A new parameter of the turns. Unless `next` says otherwise, they pass it on unchanged. */
  carry(name: string, first: Expr, next?: (call: Call) => Expr): Variable {
    const param = variable(name, first.type);
    this.carried.push({ param, first, next: next ?? (() => param) });
    return param;
  }

  definition(): Definition {
    const { carried, procedure } = this;
    if (carried.length === 0) return { params: this.params, body: this.body };
    const turns: Procedure = {
      name: `${procedure.name}_turns`,
      results: procedure.results,
      translate: () => ({
        params: [...this.params, ...carried.map(({ param }) => param)],
        body: rewriteInstructions(this.body, (instruction) => [
          this.isTurn(instruction)
            ? {
                ...instruction,
                callee: turns,
                args: [...instruction.args, ...carried.map(({ next }) => next(instruction))],
              }
            : instruction,
        ]),
      }),
    };
    const params = this.params.map(fresh);
    const values = procedure.results.map((type) => variable("result", type));
    const args = [...params, ...carried.map(({ first }) => first)];
    const call: Call = { kind: "call", callee: turns, args, results: values.slice() };
    const closing = this.closings.flatMap((close) => close(values));
    return { params, body: [...this.opening, call, ...closing, { kind: "return", values }] };
  }
}
