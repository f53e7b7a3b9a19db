// A sequence or an optional stays a list of items for as long as its members are known, and then costs nothing.
import { ceilDiv, constantOf, type Expr, int, max, min, mul, refuse, sub } from "@residua/ir-core";
import { contentOf, isPresent, lengthOf, memberAt, reversed, withMember, withoutMember } from "../graph/containers.js";
import { type Container, describeForm, formOf, type Item, type Members } from "../graph/items.js";
import { repeat } from "../graph/iterate.js";
import { integerOf, integersOf, runTimeIntegerOf } from "../graph/known.js";
import { concatenate, type Value } from "../graph/value.js";
import { asTensor, type Converters, converter, type Node } from "../node.js";
import { splitInto } from "./joining.js";

type Sequence = Members | Container;

const sequenceOf = (members: readonly Item[]): Sequence => ({ kind: "sequence", members });
const EMPTY = sequenceOf([]);

/** A longer sequence is made by a loop, even where its length is known. */
const MAX_UNROLLED = 1024;

function sequenceInput(node: Node): Sequence {
  const item = node.item(0);
  return item.kind === "sequence" ? item : refuse(`expected a sequence, got ${describeForm(formOf(item))}`);
}

/** How many members lie after a position. With `mayBeEnd`, the position is a gap between members. */
function depthOf(node: Node, position: Value | undefined, mayBeEnd = false): Value {
  if (!position && mayBeEnd) return node.graph.scalar("int32", 0);
  const [length, given] = [
    lengthOf(node.graph, sequenceInput(node)).cast("int64"),
    position?.scalar().cast("int64") ?? node.graph.scalar("int64", -1),
  ];
  const place = given.add(length).where(given.lt(0), given);
  const depth = (mayBeEnd ? length : length.sub(1)).sub(place);
  return depth.asserting(place.ge(0).and(depth.ge(0)), "the position is outside the sequence").cast("int32");
}

function splitToSequence(node: Node): Sequence {
  const [{ graph }, x, axis, given] = [node, node.input(0), node.int("axis", 0), node.optional(1)];
  if (given?.rank === 1) return sequenceOf(splitInto(x, axis, integersOf(given, "split")));
  const [length, extent] = [given ? integerOf(given, "split") : int(1), x.extent(axis)];
  if (constantOf(length)! < 1) refuse(`expected a positive split, got ${constantOf(length)}`);
  const count = ceilDiv(extent, length);
  const memberFrom = (start: Expr) => {
    if (given) return x.part(axis, start, min(length, sub(extent, start)));
    return node.flag("keepdims", true) ? x.part(axis, start, 1) : x.at(axis, start);
  };
  if (constantOf(count)! <= MAX_UNROLLED)
    return sequenceOf(Array.from({ length: constantOf(count)! }, (_, i) => memberFrom(mul(length, i))));
  return repeat(graph, count, [EMPTY], (step, [made]) => [
    withMember(graph, made!, memberFrom(mul(length, runTimeIntegerOf(step, "the step")))),
  ])[0]!;
}

/** Folds over the members of a run-time sequence, the last first. */
function foldBack<State extends Item>(
  node: Node,
  sequence: Sequence,
  start: State,
  next: (state: State, member: Item) => State,
): State {
  const { graph } = node;
  const length = runTimeIntegerOf(lengthOf(graph, sequence), "the length");
  return repeat<[Sequence, State]>(graph, length, [sequence, start], (_, [rest, state]) => [
    withoutMember(graph, rest),
    next(state, memberAt(graph, rest)),
  ])[1];
}

function concatFromSequence(node: Node): Value {
  const [{ graph }, sequence, axis] = [node, sequenceInput(node), node.int("axis")];
  const partOf = (member: Item) =>
    node.flag("new_axis") ? asTensor(member, "a member").unsqueeze(axis) : asTensor(member, "a member");
  if ("members" in sequence)
    return sequence.members.length > 0
      ? concatenate(sequence.members.map(partOf), axis)
      : refuse("the sequence is empty");
  const last = partOf(memberAt(graph, sequence, depthOf(node, undefined)));
  const total = foldBack(node, sequence, graph.scalar("int32", 0), (sum, member) =>
    sum.add(partOf(member).extent(axis)),
  );
  const blank = graph.full(
    last.dtype,
    last.shape.with(last.axis(axis), max(runTimeIntegerOf(total, "the length"), 0)),
    0,
  );
  const steps = runTimeIntegerOf(lengthOf(graph, sequence), "the length");
  return repeat<[Sequence, Value, Value]>(graph, steps, [sequence, total, blank], (_, [rest, end, joined]) => {
    const part = partOf(memberAt(graph, rest));
    const start = end.sub(part.extent(axis));
    return [withoutMember(graph, rest), start, joined.op("dynamic_update", { axis }, part, start)];
  })[2];
}

function sequenceMap(node: Node): Sequence[] {
  const [{ graph }, body, operands] = [node, node.subgraph("body"), node.items.map((_, i) => node.item(i))];
  const length = lengthOf(graph, sequenceInput(node));
  const checked = operands.reduce<Value>(
    (count, item) =>
      item.kind === "sequence"
        ? count.asserting(count.eq(lengthOf(graph, item)), "the sequences differ in length")
        : count,
    length,
  );
  const steps = runTimeIntegerOf(checked, "the length");
  const step = (state: readonly Item[]): Item[] => {
    const [rests, made] = [state.slice(0, operands.length), state.slice(operands.length) as Sequence[]];
    const results = body(rests.map((item) => (item.kind === "sequence" ? memberAt(graph, item) : item)));
    if (results.length !== made.length)
      refuse(`expected the body to give ${made.length} results, got ${results.length}`);
    const shortened = rests.map((item) => (item.kind === "sequence" ? withoutMember(graph, item) : item));
    return [...shortened, ...made.map((sequence, i) => withMember(graph, sequence, results[i]!))];
  };
  let state = [
    ...operands.map((item) => (item.kind === "sequence" ? reversed(graph, item) : item)),
    ...Array.from({ length: node.outputCount }, () => EMPTY),
  ];
  if (constantOf(steps)! <= MAX_UNROLLED) for (let i = 0; i < constantOf(steps)!; i++) state = step(state);
  else state = repeat(graph, steps, state, (_, before) => step(before));
  return state.slice(operands.length) as Sequence[];
}

function optionalContent(node: Node): Item {
  const item = node.item(0);
  return item.kind === "optional" ? contentOf(node.graph, item) : item;
}

export const SEQUENCES: Converters = {
  SequenceEmpty: converter("dtype", () => EMPTY),
  SequenceConstruct: converter("", (node) => sequenceOf(node.inputs())),
  SequenceLength: converter("", (node) => lengthOf(node.graph, sequenceInput(node)).cast("int64")),
  SequenceAt: converter("", (node) => memberAt(node.graph, sequenceInput(node), depthOf(node, node.input(1)))),
  SequenceInsert: converter("", (node) =>
    withMember(node.graph, sequenceInput(node), node.input(1), depthOf(node, node.optional(2), true)),
  ),
  SequenceErase: converter("", (node) =>
    withoutMember(node.graph, sequenceInput(node), depthOf(node, node.optional(1))),
  ),
  SequenceMap: converter("body", sequenceMap),
  SplitToSequence: converter("axis keepdims", splitToSequence),
  ConcatFromSequence: converter("axis new_axis", concatFromSequence),
  Optional: converter("type", (node) => ({ kind: "optional", members: node.items[0] ? [node.items[0]] : [] })),
  OptionalHasElement: converter("", (node) => {
    const [item] = node.items;
    return item?.kind === "optional" ? isPresent(node.graph, item) : node.graph.scalar("bool", item ? 1 : 0);
  }),
  OptionalGetElement: converter("", optionalContent),
};
