import type { Value } from "../graph/value.js";
import { type Converters, converter, type Node } from "../node.js";
import { gather, inRange } from "./indexing.js";

function negativeLogLikelihood(node: Node, logProbabilities: Value): Value {
  const [labels, ignored] = [node.input(1).cast("int64"), node.exactInts("ignore_index")];
  const isIgnored = ignored && labels.eq(node.graph.scalar("int64", ignored[0] ?? 0));
  const unlessIgnored = (x: Value) => (isIgnored ? x.lift(0).where(isIgnored, x) : x);
  const classes = inRange(unlessIgnored(labels), logProbabilities.extent(1));
  const picked = logProbabilities.op("gather", { axis: 1 }, classes.unsqueeze(1)).squeeze(1);
  const weights = node.optional(2) ? gather(node.input(2), 0, classes) : node.graph.full(picked.dtype, picked.shape, 1);
  const losses = unlessIgnored(picked.mul(weights).op("negative"));
  const reduction = node.choice("reduction", "mean", "sum", "none");
  if (reduction === "none") return losses;
  const total = losses.reduce("sum", losses.axes());
  return reduction === "sum" ? total : total.div(unlessIgnored(weights).reduce("sum", losses.axes()));
}

export const LOSSES: Converters = {
  NegativeLogLikelihoodLoss: converter("ignore_index reduction", (node) => negativeLogLikelihood(node, node.input(0))),
  SoftmaxCrossEntropyLoss: converter("ignore_index reduction", (node) => {
    const logProbabilities = node.input(0).op("nn.log_softmax", { axis: 1 });
    return [negativeLogLikelihood(node, logProbabilities), logProbabilities];
  }),
};
