import { functionType, type Global, globalAtom, Names, type Type } from "@residua/ir-core";
import { type Call, codeOf } from "./call.js";
import type { Code } from "./partial.js";
import { bareSkeleton, type Skeleton, type SkeletonOptions, skeletonOf } from "./skeleton.js";
import type { Unfolding } from "./unfolding.js";

/** A residual function: one call, with a parameter for each hole of its skeleton. */
export interface Specialisation {
  readonly atom: Global;
  readonly resultType: Type;
  readonly skeleton: Skeleton;
  /** The one whose body asked for it. */
  readonly parent: Specialisation | undefined;
  readonly depth: number;
  /** The unfolding that is its body, once that has begun. */
  root?: Unfolding;
}

/** A specialisation, and the skeleton whose holes hold the arguments of one call of it. */
export interface Request {
  readonly callee: Specialisation;
  readonly skeleton: Skeleton;
}

const MAX_ANCESTORS = 16;

/** The table of residual functions. Calls with equal skeletons share one. */
export class Specialiser {
  current: Specialisation | undefined;
  readonly byName = new Map<string, Specialisation>();
  private readonly versions = new Map<Code, Map<string, Specialisation>>();
  private readonly names: Names;

  constructor(
    entries: readonly string[],
    /** Of one function. With 0, every call goes to the general version. */
    public maxVersions: number,
  ) {
    this.names = new Names(entries);
  }

  /** The root, with this identity, of a specialisation that led to the current one. */
  ancestor(identity: number): Unfolding | undefined {
    let found = this.current;
    for (let i = 0; found && i < MAX_ANCESTORS; i++, found = found.parent)
      if (found.root?.identity === identity) return found.root;
    return undefined;
  }

  /** A function that serves all of `calls`. The arguments of the first are the first source of each hole. */
  request(calls: readonly Call[], options: SkeletonOptions): Request {
    const call = calls[0]!;
    const code = codeOf(call);
    const versions = this.versions.get(code) ?? new Map<string, Specialisation>();
    this.versions.set(code, versions);
    const lists = calls.map(({ callee, args }) => [callee, ...args]);
    let skeleton = skeletonOf(lists, ["self", ...code.fn.params.map(({ name }) => name)], options);
    if (!versions.has(skeleton.key) && versions.size >= this.maxVersions)
      skeleton = bareSkeleton(call.callee, call.args);
    if (!versions.has(skeleton.key)) versions.set(skeleton.key, this.create(code, skeleton));
    return { callee: versions.get(skeleton.key)!, skeleton };
  }

  private create(code: Code, skeleton: Skeleton): Specialisation {
    const hint = code.name.slice(1).replace(/\W/g, "_");
    const type = functionType(
      skeleton.holes.map((hole) => hole.type),
      code.fn.resultType,
    );
    const atom = globalAtom(this.names.fresh(/^([A-Za-z_]\w|[A-Za-su-z])/.test(hint) ? hint : "closure"), type);
    const parent = this.current;
    const specialisation = { atom, resultType: type.result, skeleton, parent, depth: (parent?.depth ?? 0) + 1 };
    this.byName.set(atom.name, specialisation);
    return specialisation;
  }
}
