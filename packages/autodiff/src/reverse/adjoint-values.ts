// The adjoint of a float tensor is a tensor of its shape. The adjoint of data is data with the same constructors, whose
// fields are adjoints, and one more constructor that stands for zero at any shape: so a loop that looks at the head of
// a long list pays for the head alone.
import {
  type Atom,
  constant,
  constantOf,
  dataType,
  functionType,
  type Global,
  globalAtom,
  isFloat,
  type Local,
  local,
  printType,
  scalarBytes,
  type TensorType,
  type Type,
  tupleType,
  UNIT,
} from "@residua/ir-core";
import type { DataType, Draft } from "../program/draft.js";
import { Emitter, func, typesOf } from "../program/emitter.js";
import type { Leaves } from "./leaves.js";

/** One entry for each leaf of a value. A missing one is zero. */
export type Adjoint = readonly (Atom | undefined)[];

/** Fetches a value of the forward pass. Only the zeros of a tensor with a `?` in its type need to. */
export type Primal = (out: Emitter) => Atom;

/** A constructor of adjoints, and the one that stands for zero beside it. */
export interface Holder {
  readonly type: Type;
  readonly ctor: string;
  readonly zero: string;
  /** The types of the values whose adjoints it holds. */
  readonly fields: readonly Type[];
}

interface AdjointData {
  readonly name: string;
  readonly zero: string;
  readonly constructors: Map<string, string>;
}

export type BindOperator = (out: Emitter, op: string, args: readonly Atom[]) => Atom;

const localsFor = (types: readonly Type[], name: string): Local[] => types.map((type) => local(name, type));

export class AdjointValues {
  private readonly data = new Map<string, AdjointData>();
  private readonly helpers = new Map<string, Global>();

  constructor(
    private readonly draft: Draft,
    private readonly leaves: Leaves,
    private readonly bindOperator: BindOperator,
  ) {}

  typeOf(type: Type): Type {
    if (type.kind === "tensor") return isFloat(type.dtype) ? type : UNIT;
    if (type.kind === "tuple") return tupleType(type.fields.map((field) => this.typeOf(field)));
    if (type.kind !== "data") return type.kind === "parameter" ? type : UNIT;
    const args = type.args.map((arg) => this.typeOf(arg));
    return dataType(this.dataOf(type).name, args);
  }

  leafTypes(type: Type): Type[] {
    return this.leaves.of(type).map((leaf) => this.typeOf(leaf.type));
  }

  private dataOf({ name }: DataType): AdjointData {
    const known = this.data.get(name);
    if (known) return known;
    const { typeParams, constructors } = this.draft.types.get(name)!;
    const open = this.draft.openType(`${name}_adjoint`, typeParams);
    const zero = open.add(`${name}_zero`, []);
    const data = { name: (open.type as DataType).name, zero, constructors: new Map<string, string>() };
    this.data.set(name, data);
    for (const ctor of constructors) {
      const fields = ctor.fields.map((field) => this.typeOf(field));
      if (fields.length > 0) data.constructors.set(ctor.name, open.add(`${ctor.name}_adjoint`, fields));
    }
    return data;
  }

  holder(type: Type, ctor: string): Holder {
    const { zero, constructors } = this.dataOf(type as DataType);
    return { type: this.typeOf(type), ctor: constructors.get(ctor)!, zero, fields: this.draft.fieldsOf(type, ctor) };
  }

  private filled(out: Emitter, value: 0 | 1, type: TensorType, primal: Primal): Atom {
    const op = value === 0 ? "zeros" : "ones";
    if (type.shape.length === 0) return constant(scalarBytes(type.dtype, value));
    if (type.shape.includes("?")) return this.bindOperator(out, `${op}_like`, [primal(out)]);
    const shape = type.shape.map((dim) => (dim === "?" ? dim : (constantOf(dim) ?? dim)));
    return out.op(op, [], { shape, dtype: type.dtype }, type);
  }

  /** The zero adjoint of leaf `index` of a value. */
  zero(out: Emitter, type: Type, index: number, primal: Primal): Atom {
    const leaf = this.leaves.of(type)[index]!;
    if (leaf.type.kind === "tensor") return this.filled(out, 0, leaf.type, () => out.follow(primal(out), leaf.path));
    return this.zeroData(out, leaf.type as DataType);
  }

  private zeroData(out: Emitter, type: DataType): Atom {
    return out.construct(this.dataOf(type).zero, [], this.typeOf(type));
  }

  /** `adjoint` with its zeros written out. */
  complete(out: Emitter, type: Type, adjoint: Adjoint, primal: Primal): Atom[] {
    return this.leaves.of(type).map((_, i) => adjoint[i] ?? this.zero(out, type, i, primal));
  }

  /** Puts the adjoints of all the leaves of the holder's fields into one value. */
  wrap(out: Emitter, holder: Holder, adjoints: readonly Atom[]): Atom {
    let next = 0;
    const pack = (type: Type): Atom => {
      if (type.kind === "tuple") return out.tuple(type.fields.map(pack));
      if (this.leaves.of(type).length > 0) return adjoints[next++]!;
      return type.kind === "data" ? this.zeroData(out, type) : out.tuple([]);
    };
    return out.construct(holder.ctor, holder.fields.map(pack), holder.type);
  }

  private unpack(out: Emitter, types: readonly Type[], packed: readonly Atom[]): Atom[] {
    return types.flatMap((type, i) => this.leaves.of(type).map(({ path }) => out.follow(packed[i]!, path)));
  }

  private packedLocals(holder: Holder): Local[] {
    return holder.fields.map((field) => local("d", this.typeOf(field)));
  }

  /** The inverse of `wrap`, for a value that may also be the holder's zero. */
  unwrap(out: Emitter, holder: Holder, wrapped: Atom, fields: readonly Primal[]): Atom[] {
    const packed = this.packedLocals(holder);
    const clauses = [
      out.clause(holder.zero, [], (arm) =>
        arm.tuple(holder.fields.flatMap((type, i) => this.complete(arm, type, [], fields[i]!))),
      ),
      out.clause(holder.ctor, packed, (arm) => arm.tuple(this.unpack(arm, holder.fields, packed))),
    ];
    return out.fields(out.match(wrapped, clauses, tupleType(this.leafTypes(tupleType(holder.fields))), true));
  }

  /** A recursive function on one data type, which is written when first needed. */
  private helper(
    job: string,
    type: DataType,
    params: readonly Type[],
    result: Type,
    write: (out: Emitter, ...params: Local[]) => Atom,
  ): Global {
    const key = `${job} ${printType(type)}`;
    const known = this.helpers.get(key);
    if (known) return known;
    const helper = globalAtom(this.draft.freshName(`${job}_${type.name}`), functionType(params, result));
    this.helpers.set(key, helper);
    const locals = localsFor(params, "x");
    const body = new Emitter().block((out) => write(out, ...locals));
    this.draft.functions.set(helper.name, func(locals, body));
    return helper;
  }

  private hasLeaves(fields: readonly Type[]): boolean {
    return fields.some((field) => this.leaves.of(field).length > 0);
  }

  /** The sum of two adjoints of a leaf of type `type`. */
  add(out: Emitter, type: Type, first: Atom, second: Atom): Atom {
    if (type.kind !== "data") return this.bindOperator(out, "add", [first, second]);
    const sum = this.typeOf(type);
    const helper = this.helper("add", type, [sum, sum], sum, (body, a, b) => {
      const { zero } = this.dataOf(type);
      const constructors = this.draft.constructorsOf(type).filter(({ fields }) => this.hasLeaves(fields));
      const clauses = constructors.map(({ name, fields }) => {
        const holder = this.holder(type, name);
        const [left, right] = [this.packedLocals(holder), this.packedLocals(holder)];
        const addFields = (arm: Emitter) => {
          const [xs, ys] = [this.unpack(arm, fields, left), this.unpack(arm, fields, right)];
          const sums = this.leaves.of(tupleType(fields)).map((leaf, i) => this.add(arm, leaf.type, xs[i]!, ys[i]!));
          return this.wrap(arm, holder, sums);
        };
        return body.clause(holder.ctor, left, (arm) =>
          arm.match(b, [arm.clause(zero, [], () => a), arm.clause(holder.ctor, right, addFields)], sum, true),
        );
      });
      return body.match(a, [body.clause(zero, [], () => b), ...clauses], sum, true);
    });
    return out.call(helper, [first, second]);
  }

  /** A match on `value` that runs `write` on the fields of whichever constructor it has. */
  private byConstructor(
    out: Emitter,
    value: Atom,
    result: Type,
    write: (arm: Emitter, ctor: string, fields: readonly Local[]) => Atom,
  ): Atom {
    const clauses = this.draft.constructorsOf(value.type as DataType).map(({ name, fields }) => {
      const locals = localsFor(fields, "x");
      return out.clause(name, locals, (arm) => write(arm, name, locals));
    });
    return out.match(value, clauses, result);
  }

  /** The adjoint of the sum of all the floats in `value`. */
  ones(out: Emitter, value: Atom): Atom[] {
    return this.leaves.of(value.type).map(({ path, type }) => {
      if (type.kind === "tensor") return this.filled(out, 1, type, () => out.follow(value, path));
      const data = type as DataType;
      const helper = this.helper("ones", data, [type], this.typeOf(type), (body, subject) =>
        this.byConstructor(body, subject, this.typeOf(type), (arm, ctor, fields) => {
          if (!this.hasLeaves(typesOf(fields))) return this.zeroData(arm, data);
          const ones = fields.flatMap((field) => this.ones(arm, field));
          return this.wrap(arm, this.holder(type, ctor), ones);
        }),
      );
      return out.call(helper, [out.follow(value, path)]);
    });
  }

  /** What `grad` gives for the argument `value`: its own constructors, with the adjoint or zeros at the leaves. */
  gradient(out: Emitter, value: Atom, adjoint: Adjoint): Atom {
    const { type } = value;
    if (type.kind === "tensor") return adjoint[0] ?? this.filled(out, 0, type, () => value);
    if (type.kind !== "data") return out.tuple(this.gradients(out, out.fields(value), adjoint));
    const helper = this.helper("gradient", type, [type, this.typeOf(type)], type, (body, subject, wrapped) =>
      this.byConstructor(body, subject, type, (arm, ctor, fields) => {
        const primals = fields.map((field) => () => field);
        const parts = this.hasLeaves(typesOf(fields))
          ? this.unwrap(arm, this.holder(type, ctor), wrapped, primals)
          : [];
        return arm.construct(ctor, this.gradients(arm, fields, parts), type);
      }),
    );
    return out.call(helper, [value, adjoint[0] ?? this.zeroData(out, type)]);
  }

  private gradients(out: Emitter, values: readonly Atom[], adjoint: Adjoint): Atom[] {
    const all = tupleType(typesOf(values));
    return values.map((value, i) => this.gradient(out, value, this.leaves.slice(adjoint, all, i)));
  }
}
