// Where graph nodes run. A node belongs to the innermost scope that holds all its uses, and the scopes inside the
// node then hang below that one. A node's users are all bound after it, so going from the last node to the first
// finds every use already placed. Jump pointers (Myers' skew-binary lists) make each common ancestor logarithmic.
import { refuse, type Span } from "../../diagnostic.js";
import { LIMITS } from "../limits.js";
import type { Binding } from "../module.js";
import type { GraphNode, Scope } from "./syntax.js";

/** A block that is being built. */
export class Place {
  readonly bindings: Binding[] = [];
  readonly depth: number;
  private readonly parent: Place;
  private readonly jump: Place;

  constructor(parent?: Place) {
    this.parent = parent ?? this;
    this.depth = parent ? parent.depth + 1 : 0;
    const evenHops = parent && parent.depth - parent.jump.depth === parent.jump.depth - parent.jump.jump.depth;
    this.jump = evenHops ? parent.jump.jump : this.parent;
  }

  private ancestor(depth: number): Place {
    let place: Place = this;
    while (place.depth > depth) place = place.jump.depth >= depth ? place.jump : place.parent;
    return place;
  }

  holds(inner: Place): boolean {
    return inner.ancestor(this.depth) === this;
  }

  common(other: Place): Place {
    let [a, b] = [this.ancestor(other.depth), other.ancestor(this.depth)];
    while (a !== b) [a, b] = a.jump === b.jump ? [a.parent, b.parent] : [a.jump, b.jump];
    return a;
  }
}

/** The place of each scope and each graph node that the body of one definition reaches. */
export function placeScopes(root: Scope, span: Span): Map<Scope | GraphNode, Place> {
  const reached = new Set<GraphNode>();
  const scopes = [root];
  for (const scope of scopes) {
    for (const nested of scope.nested) scopes.push(nested);
    for (const node of scope.uses) {
      if (!reached.has(node)) scopes.push(node.scope);
      reached.add(node);
    }
  }

  const places = new Map<Scope | GraphNode, Place>();
  const settle = (top: Scope, at: Place) => {
    const pending = [[top, at] as const];
    for (const [scope, place] of pending) {
      if (place.depth > LIMITS.blockDepth)
        refuse(`branches and functions may nest at most ${LIMITS.blockDepth} deep`, span);
      places.set(scope, place);
      for (const node of scope.uses) places.set(node, places.get(node)?.common(place) ?? place);
      for (const nested of scope.nested) pending.push([nested, new Place(place)]);
    }
  };
  settle(root, new Place());
  for (const node of [...reached].sort((a, b) => b.order - a.order)) settle(node.scope, places.get(node)!);
  return places;
}
