// Operators that find equal elements.
import { max, refuse, sub } from "@residua/ir-core";
import { repeat } from "../graph/iterate.js";
import type { Value } from "../graph/value.js";
import { type Converters, converter, type Node } from "../node.js";
import { placesOf } from "./indexing.js";

/** Stable sorts by each column in turn, the last first, leave the rows in lexicographic order. */
function orderOfRows(rows: Value): Value {
  const [{ graph }, columns] = [rows, rows.extent(1)];
  return repeat(graph, columns, [graph.arange(rows.extent(0), "int32")], (step, [order]) => {
    const keys = rows.take(1, step.from(sub(columns, 1))).take(0, order!);
    return [order!.take(0, keys.op("argsort")).withShape([rows.extent(0)])];
  })[0]!;
}

function unique(node: Node): Value[] {
  const [{ graph }, axis] = [node, node.int("axis", 0)];
  const x = node.attribute("axis") ? node.input(0) : node.input(0).mergeAxes(0);
  const rows = x.moveAxis(axis, 0).mergeAxes(1);
  const [order, places] = [orderOfRows(rows), graph.arange(rows.extent(0), "int32")];
  const sorted = rows.take(0, order);
  const isNew = sorted
    .eq(sorted.take(0, places.sub(1)))
    .reduce("all", [1])
    .not()
    .or(places.eq(0));
  const groups = isNew.cast("int32").op("cumsum").sub(1);
  let firsts = order.take(0, placesOf(isNew));
  let inverse = places.op("scatter_elements", {}, order, groups);
  if (!node.flag("sorted", true)) {
    const byArrival = firsts.op("argsort");
    [firsts, inverse] = [firsts.take(0, byArrival), byArrival.op("argsort").take(0, inverse)];
  }
  const counts = firsts.op("zeros_like").op("scatter_elements", { reduction: "add" }, inverse, inverse.op("ones_like"));
  return [x.take(axis, firsts), ...[firsts, inverse, counts].map((each) => each.cast("int64"))];
}

/** How often each row of `grams` occurs in each of `texts`, with `gap` places from one item to the next. */
function occurrences(texts: Value, grams: Value, length: number, gap: number): Value {
  const starts = texts.graph.arange(max(sub(texts.extent(1), (length - 1) * gap), 0), "int32");
  const windows = texts.take(1, starts.unsqueeze(1).add(texts.graph.arange(length, "int32").mul(gap)));
  return windows.unsqueeze(2).eq(grams).reduce("all", [3]).cast("float32").reduce("sum", [1]);
}

const MAX_SKIPS = 256;

function termFrequencies(node: Node): Value {
  const [{ graph }, x, mode] = [node, node.input(0).cast("int64"), node.choice("mode", "TF", "IDF", "TFIDF")];
  const [pool, starts, slots] = [
    node.exactInts("pool_int64s") ?? [],
    node.ints("ngram_counts") ?? [],
    node.ints("ngram_indexes") ?? [],
  ];
  const [texts, skips] = [x.rank === 1 ? x.unsqueeze(0) : x.withRank(2, "the input"), node.int("max_skip_count")];
  if (skips > MAX_SKIPS) refuse(`expected a max_skip_count of at most ${MAX_SKIPS}, got ${skips}`);
  let counts = graph.full("float32", [slots.reduce((most, slot) => Math.max(most, slot + 1), 0), texts.extent(0)], 0);
  let taken = 0;
  for (const [i, start] of starts.entries()) {
    const [length, items] = [i + 1, pool.slice(start, starts[i + 1])];
    const own = slots.slice(taken, taken + items.length / length);
    taken += own.length;
    if (own.length === 0 || length < node.int("min_gram_length") || length > node.int("max_gram_length")) continue;
    const [grams, rows] = [
      graph.vector("int64", items).reshape([own.length, length]),
      graph.vector("int32", own).unsqueeze(0),
    ];
    for (let gap = 1; gap <= (length === 1 ? 1 : skips + 1); gap++)
      counts = counts.op("scatter_nd", { mode: "add" }, rows, occurrences(texts, grams, length, gap).transpose([1, 0]));
  }
  const [found, weights] = [x.rank === 1 ? counts.squeeze(1) : counts.transpose([1, 0]), node.floats("weights")];
  const y = mode === "IDF" ? found.min(1) : found;
  return mode !== "TF" && weights?.length ? y.mul(graph.vector("float32", weights)) : y;
}

export const COUNTING: Converters = {
  Unique: converter("axis sorted", unique),
  TfIdfVectorizer: converter(
    "max_gram_length max_skip_count min_gram_length mode ngram_counts ngram_indexes pool_int64s weights",
    termFrequencies,
    "strings",
  ),
};
