// Unification with a direction. `flow(from, to)` says that a value of one type is used as another. Structure is
// unified as usual, but `?` fits any extent, so the direction decides which of the two an inferred type takes: a
// variable gets a copy of the first type that it meets, and the copy widens to `?` on each axis where a `?` flows in
// later. Whatever has read the copy then runs again. An axis widens once, so this ends after linear work.
//
// Two different extents may meet as well, as in a list of tensors declared `List[Tensor[(?), float32]]`. The copy
// widens all the same, and the clash is an error at the end unless the copy has met a real `?` on that axis.
import { attempt, type Diagnostic, orRefuse, refuse, type Span } from "../../diagnostic.js";
import type { TypeRules } from "../module.js";
import { printType } from "../text/print-type.js";
import type { TensorType } from "../type.js";
import {
  checkTypeLimits,
  currentType,
  find,
  mapLeaves,
  type Node,
  type Task,
  type TensorNode,
  type VariableNode,
} from "./nodes.js";

/** Words a mismatch, given the two types as text. */
export type Complaint = (found: string, expected: string) => string;

interface Flow {
  readonly complain: () => Diagnostic;
  parts: number;
}

export class Solver {
  private readonly queue: Task[] = [];
  private readonly clashes: { node: TensorNode; axis: number; diagnostic: Diagnostic }[] = [];
  /** Every pair of tensor nodes that have met, where one was inferred. */
  private readonly meetings: [TensorNode, TensorNode][] = [];

  constructor(private readonly rules: TypeRules) {}

  private wake(tasks: Iterable<Task>): void {
    for (const task of tasks) {
      if (!task.queued) this.queue.push(task);
      task.queued = true;
    }
  }

  /** Runs all that has been woken. */
  settle(): void {
    for (const task of this.queue) {
      task.queued = false;
      task.run();
    }
    this.queue.length = 0;
  }

  /** A task whose refusals point at `span`. */
  task(span: Span | undefined, run: () => void): Task {
    return { run: () => orRefuse(attempt(run), span), queued: false };
  }

  link(variable: VariableNode, node: Node): void {
    variable.link = node;
    if (node.kind !== "variable") this.wake(variable.waiting);
    else {
      // The shorter list moves, so that a long chain of variables stays linear.
      if (node.waiting.length < variable.waiting.length)
        [node.waiting, variable.waiting] = [variable.waiting, node.waiting];
      for (const task of variable.waiting) node.waiting.push(task);
    }
    variable.waiting = [];
  }

  flow(from: Node, to: Node, span: Span | undefined, complaint: Complaint): void {
    const text = (node: Node) => printType(currentType(node));
    this.unify(from, to, { complain: () => ({ message: complaint(text(from), text(to)), span }), parts: 0 }, 0);
  }

  private fail(flow: Flow): never {
    const { message, span } = flow.complain();
    return refuse(message, span);
  }

  private copy(node: Node, target: VariableNode, flow: Flow): Node {
    return mapLeaves(node, (leaf) => {
      if (leaf === target) refuse("this value's type would have to contain itself", flow.complain().span);
      return leaf.kind === "tensor" ? { kind: "tensor", type: leaf.type, readers: new Set() } : leaf;
    });
  }

  private unify(source: Node, target: Node, flow: Flow, depth: number): void {
    checkTypeLimits(++flow.parts, depth);
    let [from, to] = [find(source), find(target)];
    if (from === to) return;
    if (to.kind === "variable") this.link(to, this.copy(from, to, flow));
    else if (from.kind === "variable") this.link(from, this.copy(to, from, flow));
    [from, to] = [find(from), find(to)];
    if (from === to) return;
    if (from.kind === "tensor" && to.kind === "tensor") {
      this.meet(from, to, flow);
      return;
    }
    if (!("parts" in from && "parts" in to)) this.fail(flow);
    if (from.kind !== to.kind || from.name !== to.name || from.parts.length !== to.parts.length) this.fail(flow);
    for (const [i, part] of from.parts.entries()) {
      const isParameter = from.kind === "function" && i < from.parts.length - 1;
      if (!isParameter) this.unify(part, to.parts[i]!, flow, depth + 1);
      if (isParameter) this.unify(to.parts[i]!, part, flow, depth + 1);
      else if (from.kind === "ref") this.widenBack(part, to.parts[i]!, flow, depth + 1);
    }
  }

  /** A cell is written as well as read, so its content also flows the other way. Once is enough for cells in cells. */
  private widenBack(from: Node, to: Node, flow: Flow, depth: number): void {
    if (find(from).kind !== "ref") this.unify(to, from, flow, depth);
  }

  private meet(from: TensorNode, to: TensorNode, flow: Flow): void {
    if (from.type.dtype !== to.type.dtype || from.type.shape.length !== to.type.shape.length) this.fail(flow);
    this.widen(from.type, to, flow);
    if (from.readers || to.readers) this.meetings.push([from, to]);
    if (to.readers) from.readers?.add({ run: () => this.widen(from.type, to, flow), queued: false });
  }

  private widen({ shape }: TensorType, to: TensorNode, flow: Flow): void {
    for (const [axis, dim] of shape.entries()) {
      const held = to.type.shape[axis]!;
      if (held === "?" || held === dim || (dim !== "?" && this.rules.sameDim(dim, held))) continue;
      if (!to.readers) {
        if (dim !== "?") this.fail(flow);
        continue;
      }
      if (dim !== "?") this.clashes.push({ node: to, axis, diagnostic: flow.complain() });
      to.type = { ...to.type, shape: to.type.shape.with(axis, "?") };
      this.wake(to.readers);
    }
  }

  /** The first clash of two extents that no `?` accounts for. */
  firstClash(): Diagnostic | undefined {
    const excusedByAxis = new Map<number, Set<TensorNode>>();
    return this.clashes.find(({ node, axis }) => {
      if (!excusedByAxis.has(axis)) excusedByAxis.set(axis, this.touchedByAny(axis));
      return !excusedByAxis.get(axis)!.has(node);
    })?.diagnostic;
  }

  /** The inferred nodes that are connected to a `?` on `axis` that was written, or that an operator gave. */
  private touchedByAny(axis: number): Set<TensorNode> {
    const neighbours = new Map<TensorNode, TensorNode[]>();
    const touched = new Set<TensorNode>();
    const connect = (a: TensorNode, b: TensorNode) => {
      if (!b.readers) return;
      if (!a.readers && a.type.shape[axis] === "?") touched.add(b);
      if (!neighbours.get(a)?.push(b)) neighbours.set(a, [b]);
    };
    for (const [from, to] of this.meetings) {
      connect(from, to);
      connect(to, from);
    }
    for (const node of touched) for (const next of neighbours.get(node) ?? []) touched.add(next);
    return touched;
  }
}
