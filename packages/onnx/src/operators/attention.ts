import { constantOf, type Expr, floorDiv, mul, refuse, sub } from "@residua/ir-core";
import { sameExtent } from "@residua/ops";
import { concatenate, stack, type Value } from "../graph/value.js";
import { type Converters, converter, type Node } from "../node.js";
import { gather } from "./indexing.js";
import { matmul } from "./products.js";

const NEVER = Number.NEGATIVE_INFINITY;

/** From (batch, steps, heads * width) to (batch, heads, steps, width). */
function splitHeads(x: Value, heads: number): Value {
  if (heads < 1) refuse(`expected a positive number of heads, got ${heads}`);
  const [batch, steps, width] = x.withRank(3, "an input with no axis for heads").shape;
  return x.reshape([batch!, steps!, heads, floorDiv(width!, heads)]).transpose([0, 2, 1, 3]);
}

const joinHeads = (x: Value): Value => x.transpose([0, 2, 1, 3]).mergeAxes(2);

/** Query heads that share a key head get an axis of their own, so keys and values are never repeated. */
class HeadGroups {
  constructor(
    private readonly queryHeads: Expr,
    private readonly keyHeads: Expr,
  ) {}

  private get areShared(): boolean {
    return !sameExtent(this.queryHeads, this.keyHeads);
  }

  /** For a tensor that broadcasts to (batch, query heads, rows, columns). */
  split(x: Value): Value {
    if (!this.areShared || x.rank < 3) return x;
    const heads = constantOf(x.extent(-3)) === 1 ? [1, 1] : [this.keyHeads, floorDiv(this.queryHeads, this.keyHeads)];
    return x.reshape([...x.shape.slice(0, -3), ...heads, ...x.shape.slice(-2)]);
  }

  share(x: Value): Value {
    return this.areShared ? x.unsqueeze(2) : x;
  }

  join(x: Value): Value {
    return this.areShared ? x.reshape([x.extent(0), this.queryHeads, ...x.shape.slice(-2)]) : x;
  }
}

const softCapped = (scores: Value, cap: number): Value => (cap > 0 ? scores.div(cap).op("tanh").mul(cap) : scores);

function scaledScores(node: Node, groups: HeadGroups, query: Value, key: Value): Value {
  const scale = node.float("scale", 0) || query.lift(query.extent(-1)).op("rsqrt");
  return matmul(groups.split(query), groups.share(key), true).mul(scale);
}

function masked(node: Node, groups: HeadGroups, scores: Value): Value {
  const [given, past, lengths, keys] = [node.optional(3), node.optional(4), node.optional(6), scores.extent(-1)];
  const places = (axis: number) => node.graph.arange(scores.extent(axis), "int32");
  let result = scores;
  if (given) {
    const isWhole = sameExtent(given.extent(-1), keys);
    const mask = groups.split(
      isWhole ? given : given.pad(-1, 0, sub(keys, given.extent(-1)), given.dtype === "bool" ? 0 : NEVER),
    );
    result = mask.dtype === "bool" ? result.where(mask, NEVER) : result.add(mask.cast(scores.dtype));
  }
  if (node.flag("is_causal"))
    result = result.where(
      places(-1).le(
        places(-2)
          .unsqueeze(1)
          .add(past?.extent(2) ?? 0),
      ),
      NEVER,
    );
  return lengths ? result.where(places(-1).cast("int64").lt(lengths.along(0, scores.rank)), NEVER) : result;
}

function attention(node: Node): Value[] {
  const isFlat = node.input(0).rank === 3;
  const byHead = (position: number, heads: string) =>
    isFlat ? splitHeads(node.input(position), node.int(heads)) : node.input(position).withRank(4, `input ${position}`);
  const query = byHead(0, "q_num_heads");
  const [key, value] = [1, 2].map((i) =>
    concatenate([node.optional(i + 3) ?? [], byHead(i, "kv_num_heads")].flat(), 2),
  ) as [Value, Value];
  const groups = new HeadGroups(query.extent(1), key.extent(1));
  const scores = scaledScores(node, groups, query, key);
  const biased = masked(node, groups, scores);
  const capped = softCapped(biased, node.float("softcap", 0));
  const weights = capped.op("nn.softmax");
  const y = groups.join(matmul(weights.cast(value.dtype), groups.share(value)));
  const mode = node.int("qk_matmul_output_mode", 0);
  const shown =
    [scores, biased, capped, weights][mode] ?? refuse(`expected 0 to 3 for qk_matmul_output_mode, got ${mode}`);
  return [isFlat ? joinHeads(y) : y, key, value, groups.join(shown)];
}

/** Turns pairs of the first channels of each head. The angles are (batch, steps, pairs). */
function rotated(x: Value, cosines: Value, sines: Value, isInterleaved: boolean): Value {
  const [pairs, outer] = [cosines.extent(-1), x.shape.slice(0, -1)];
  const [width, axis] = [mul(pairs, 2), isInterleaved ? 4 : 3];
  const paired = x.part(-1, 0, width).reshape([...outer, ...(isInterleaved ? [pairs, 2] : [2, pairs])]);
  const [a, b, cos, sin] = [paired.at(axis, 0), paired.at(axis, 1), cosines.unsqueeze(1), sines.unsqueeze(1)];
  const turned = stack([a.mul(cos).sub(b.mul(sin)), a.mul(sin).add(b.mul(cos))], axis).mergeAxes(3);
  return sameExtent(width, x.extent(-1))
    ? turned
    : concatenate([turned, x.part(-1, width, sub(x.extent(-1), width))], -1);
}

function rotaryEmbedding(node: Node): Value {
  const [given, positions] = [node.input(0), node.optional(3)];
  const x = given.rank === 3 ? splitHeads(given, node.int("num_heads")) : given.withRank(4, "X");
  const pairs = floorDiv(node.int("rotary_embedding_dim", 0) || x.extent(-1), 2);
  const angles = (table: Value) => (positions ? gather(table, 0, positions) : table).part(-1, 0, pairs);
  const y = rotated(x, angles(node.input(1)), angles(node.input(2)), node.flag("interleaved"));
  return given.rank === 3 ? joinHeads(y) : y;
}

export const ATTENTION: Converters = {
  Attention: converter(
    "is_causal kv_num_heads q_num_heads qk_matmul_output_mode scale softcap softmax_precision",
    attention,
  ),
  RotaryEmbedding: converter("interleaved num_heads rotary_embedding_dim", rotaryEmbedding),
};
