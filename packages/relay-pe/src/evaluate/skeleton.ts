// A skeleton is what several lists of values have in common: their shared static structure, with a hole wherever
// they differ or are dynamic. It keys a specialised function, whose parameters are the holes, and it is what stays
// known after the branches of a run-time `if` meet.
import { printType, type Type } from "@residua/ir-core";
import { commonType } from "./extents.js";
import {
  type Clock,
  type Compound,
  headKey,
  isClosed,
  isCompound,
  isSame,
  keyOf,
  type Partial,
  type Scope,
} from "./partial.js";

/** A value, or a field deep inside a dynamic tuple. */
export interface Source {
  readonly value: Partial;
  readonly path: readonly number[];
  readonly type: Type;
}

export interface Hole {
  readonly kind: "hole";
  readonly name: string;
  readonly type: Type;
  /** What fills it, in each of the lists. */
  readonly sources: readonly Source[];
}

type Bone =
  | Hole
  | { readonly kind: "same"; readonly value: Partial }
  | { readonly kind: "compound"; readonly like: Compound | undefined; readonly parts: readonly Bone[] };

export interface Skeleton {
  readonly bones: readonly Bone[];
  readonly holes: readonly Hole[];
  readonly key: string;
}

export interface SkeletonOptions {
  /** Whether a value that all the lists share may stay, although it is dynamic: it is visible where they meet. */
  readonly keepsShared?: boolean;
  readonly opensTuples?: boolean;
  /** Values to pass whole. */
  readonly isOpaque?: (value: Partial) => boolean;
}

/** How many tuples, constructors and closures of one value are followed. It bounds the cost of each residual call. */
const MAX_COMPOUNDS = 512;

const whole = (value: Partial): Source => ({ value, path: [], type: value.type });

function partOf({ value, path, type }: Source, index: number): Source {
  if (isCompound(value)) return whole(value.parts[index]!);
  return { value, path: [...path, index], type: (type as Extract<Type, { kind: "tuple" }>).fields[index]! };
}

/** Whether `part`, a field of a value of `type`, was a known piece of the same type and has become a hole. */
function losesSpine(part: Bone, type: Type): boolean {
  if (part.kind !== "hole" || part.type.kind !== "data" || type.kind !== "data") return false;
  return part.type.name === type.name && part.sources.some(({ value }) => value.kind !== "dynamic");
}

class Generaliser {
  private fuel = 0;
  private readonly made = new Map<string, Bone>();

  constructor(private readonly options: SkeletonOptions) {}

  value(values: readonly Partial[], name: string): Bone {
    this.fuel = MAX_COMPOUNDS;
    return this.bone(values.map(whole), name);
  }

  /** Equal sources give one bone, so that a cell or a weight that is reached twice is passed once. */
  private bone(sources: readonly Source[], name: string): Bone {
    const key = sources.map(({ value, path }) => `${value.stamp}.${path.join(".")}`).join();
    if (!this.made.has(key)) this.made.set(key, this.generalise(sources, name));
    return this.made.get(key)!;
  }

  private generalise(sources: readonly Source[], name: string): Bone {
    const { keepsShared, opensTuples, isOpaque } = this.options;
    const { value: first, type } = sources[0]!;
    const all = (test: (value: Partial) => boolean) => sources.every(({ value }) => test(value));
    if ((keepsShared || isClosed(first)) && all((value) => isSame(value, first))) return { kind: "same", value: first };
    const hole = (): Hole => ({ kind: "hole", name, type: sources.map((s) => s.type).reduce(commonType), sources });
    const partAt = (index: number, hint = name) =>
      this.bone(
        sources.map((source) => partOf(source, index)),
        hint,
      );
    if (type.kind === "tuple" && (opensTuples || all(isCompound)) && this.fuel-- > 0)
      return { kind: "compound", like: undefined, parts: type.fields.map((_, index) => partAt(index)) };
    if (!isCompound(first) || first.kind === "tuple") return hole();
    if (!all((value) => isCompound(value) && value.ctor === first.ctor && value.code === first.code)) return hole();
    if (first.isOpaque || isOpaque?.(first) || this.fuel-- <= 0) return hole();
    const parts = first.parts.map((_, index) => partAt(index, first.code?.captures[index]?.name));
    // Two lists of different lengths share a prefix, but a loop specialised to it would only shed one cell at a time.
    if (parts.some((part) => losesSpine(part, type))) return hole();
    const common = sources.map((source) => source.type).reduce(commonType);
    return { kind: "compound", like: { ...first, type: common }, parts };
  }
}

function finish(bones: readonly Bone[]): Skeleton {
  const holes: Hole[] = [];
  const numbers = new Map<Bone, number>();
  const describe = (bone: Bone): string => {
    if (bone.kind === "same") return keyOf(bone.value);
    if (numbers.has(bone)) return `=${numbers.get(bone)}`;
    numbers.set(bone, numbers.size);
    if (bone.kind === "compound") return `${bone.like ? headKey(bone.like) : ""}(${bone.parts.map(describe).join()})`;
    holes.push(bone);
    return `<${printType(bone.type)}>`;
  };
  return { bones, key: bones.map(describe).join(), holes };
}

/** `names` has a hint for each position of the lists. */
export function skeletonOf(
  lists: readonly (readonly Partial[])[],
  names: readonly string[],
  options: SkeletonOptions,
): Skeleton {
  const generaliser = new Generaliser(options);
  return finish(
    names.map((name, position) =>
      generaliser.value(
        lists.map((list) => list[position]!),
        name,
      ),
    ),
  );
}

/** Of a call about which nothing is known but the function's code. */
export function bareSkeleton(callee: Compound, args: readonly Partial[]): Skeleton {
  const { captures, fn } = callee.code!;
  const holes = (values: readonly Partial[], locals: typeof captures) =>
    locals.map(({ name, type }, i): Hole => ({ kind: "hole", name, type, sources: [whole(values[i]!)] }));
  return finish([{ kind: "compound", like: callee, parts: holes(callee.parts, captures) }, ...holes(args, fn.params)]);
}

/** The values that `skeleton` describes, with `fillers` in its holes. */
export function fill(clock: Clock, skeleton: Skeleton, fillers: readonly Partial[], home?: Scope): Partial[] {
  const values = new Map<Bone, Partial>(skeleton.holes.map((hole, i) => [hole, fillers[i]!]));
  const build = (bone: Bone): Partial => {
    if (bone.kind === "same") return bone.value;
    if (bone.kind === "compound" && !values.has(bone)) {
      const parts = bone.parts.map(build);
      values.set(bone, bone.like ? clock.compound(bone.like, parts, home) : clock.tuple(parts));
    }
    return values.get(bone)!;
  };
  return skeleton.bones.map(build);
}
