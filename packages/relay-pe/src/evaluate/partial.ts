// What the evaluator knows of a value. Each one is stamped with the time at which it was made, so the parts of a
// value are always older than the value, and a stamp also serves as a name for it.
import {
  type Binding,
  type Constant,
  type Func,
  type Local,
  mixHash,
  type TensorBytes,
  type Type,
  tupleType,
} from "@residua/ir-core";

/** A block of the residual program. It is open while the evaluator is inside it. */
export interface Scope {
  readonly bindings: Binding[];
  readonly depth: number;
  open: boolean;
}

/** A global function or a lambda of the source program. */
export interface Code {
  readonly id: number;
  /** With its `@` or `%`. */
  readonly name: string;
  readonly fn: Func;
  readonly type: Type;
  readonly captures: readonly Local[];
  /** The name by which a lambda calls itself. */
  readonly self?: Local | undefined;
}

interface Stamped<Kind extends string> {
  readonly kind: Kind;
  readonly stamp: number;
  readonly type: Type;
}

/** Known only at run time, as a local of the residual program. */
export interface Dynamic extends Stamped<"dynamic"> {
  readonly atom: Local;
  /** Its binding, unless it is a parameter. */
  readonly place?: { readonly scope: Scope; readonly index: number } | undefined;
  /** What an enclosing `if` or `match` has found it to be. */
  tested?: { readonly value: Partial; readonly scope: Scope };
  /** The fields that have been taken from it. */
  fields?: (Dynamic | undefined)[];
  fieldOf?: { readonly tuple: Dynamic; readonly index: number };
  /** What this cell held at `time`. */
  held?: { readonly value: Partial; readonly scope: Scope; readonly time: number };
}

export interface StaticTensor extends Stamped<"tensor"> {
  readonly atom: Constant;
  /** When a comparison of it was last folded. */
  comparedAt?: number;
  /** If it has chosen a part of static data: how many parts that has, and the function that did the choosing. */
  chose?: { readonly among: number; readonly through?: Code };
}

/** A tuple, a constructor's value or a closure, whose parts may be dynamic. */
export interface Compound extends Stamped<"tuple" | "construct" | "closure"> {
  /** Fields, or the values that a closure captures. */
  readonly parts: readonly Partial[];
  readonly ctor?: string | undefined;
  readonly code?: Code | undefined;
  /** The binding of the source program that made a constructor's value. */
  readonly origin?: Local | undefined;
  /** It goes to residual functions whole, as an argument. */
  readonly isOpaque?: boolean | undefined;
  /** Where the source program would have made it. */
  readonly home: Scope | undefined;
  /** Nothing in it is dynamic, opaque or a cell. */
  readonly closed: boolean;
  readonly holdsCell: boolean;
  /** Its size as a tree. */
  readonly weight: number;
  /** Hashes of the functions in it, to a depth of one, two and three closures. */
  readonly functions: readonly number[] | undefined;
  /** Whether a `grad` has been taken of this closure. */
  isDifferentiated?: boolean;
  residual?: Dynamic;
  key?: string;
}

/** It exists only in the evaluator until it escapes, and then becomes `real`. */
export interface Cell extends Stamped<"cell"> {
  readonly name: string;
  readonly home: Scope;
  readonly initial: Partial;
  content: Partial;
  real?: Dynamic;
}

export type Partial = Dynamic | StaticTensor | Compound | Cell;

export type Head = Pick<Compound, "kind" | "type" | "ctor" | "code" | "origin" | "isOpaque">;

export const isCompound = (value: Partial): value is Compound => "parts" in value;
export const weightOf = (value: Partial): number => (isCompound(value) ? value.weight : 1);
export const isClosed = (value: Partial): boolean => value.kind === "tensor" || (isCompound(value) && value.closed);
export const holdsCell = (value: Partial): boolean => value.kind === "cell" || (isCompound(value) && value.holdsCell);

/** Values up to these sizes are compared by content, and larger ones by identity. */
const LIGHT_WEIGHT = 32;
const FEW_BYTES = 64;

/** Equal for two values only if they are the same value. */
export function keyOf(value: Partial): string {
  if (value.kind === "tensor" && value.atom.value.bytes.length <= FEW_BYTES) {
    const { dtype, shape, bytes } = value.atom.value;
    return `${dtype}[${shape.join()}]${bytes.join(".")}`;
  }
  if (!isCompound(value) || !value.closed || value.weight > LIGHT_WEIGHT) return `#${value.stamp}`;
  value.key ??= `${headKey(value)}(${value.parts.map(keyOf).join()})`;
  return value.key;
}

export const headKey = (head: Head): string => head.ctor ?? (head.code ? `@${head.code.id}` : "");
export const isSame = (a: Partial, b: Partial): boolean =>
  a === b || (isClosed(a) && isClosed(b) && keyOf(a) === keyOf(b));

function functionHashes(code: Code | undefined, parts: readonly Partial[]): number[] | undefined {
  let hashes = code && [code.id, code.id, code.id];
  const shift = code ? 1 : 0;
  for (const part of parts) {
    if (!isCompound(part) || !part.functions) continue;
    hashes ??= [0, 0, 0];
    for (let depth = shift; depth < 3; depth++) hashes[depth] = mixHash(hashes[depth]!, part.functions[depth - shift]!);
  }
  return hashes;
}

/** Makes values, and keeps the time. */
export class Clock {
  now = 0;
  private readonly tensors = new Map<TensorBytes, StaticTensor>();

  dynamic(atom: Local, place?: Dynamic["place"]): Dynamic {
    return { kind: "dynamic", stamp: ++this.now, type: atom.type, atom, place };
  }

  /** A constant of the source program, which is made once however often it is evaluated. */
  literal(atom: Constant): StaticTensor {
    if (!this.tensors.has(atom.value)) this.tensors.set(atom.value, this.tensor(atom));
    return this.tensors.get(atom.value)!;
  }

  tensor(atom: Constant): StaticTensor {
    return { kind: "tensor", stamp: ++this.now, type: atom.type, atom };
  }

  tuple(parts: readonly Partial[]): Compound {
    return this.compound({ kind: "tuple", type: tupleType(parts.map((part) => part.type)) }, parts, undefined);
  }

  compound(
    { kind, type, ctor, code, origin, isOpaque }: Head,
    parts: readonly Partial[],
    home: Scope | undefined,
  ): Compound {
    let weight = 1;
    for (const part of parts) weight += weightOf(part);
    return {
      kind,
      stamp: ++this.now,
      type,
      parts,
      ctor,
      code,
      origin,
      isOpaque,
      home,
      closed: !isOpaque && parts.every(isClosed),
      holdsCell: parts.some(holdsCell),
      weight,
      functions: kind === "construct" ? undefined : functionHashes(code, parts),
    };
  }

  cell(name: string, type: Type, initial: Partial, home: Scope): Cell {
    return { kind: "cell", stamp: ++this.now, type, name, home, initial, content: initial };
  }
}
