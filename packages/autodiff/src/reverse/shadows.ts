// A cell's adjoint must be found from the cell itself, which may have been made long before the `grad` that writes to
// it. So where a gradient flows through a cell, every cell of the program becomes a pair: itself, and a shadow that
// holds the adjoint of its content.
import {
  type Atom,
  type Binding,
  mapType,
  printType,
  refType,
  type Term,
  type Type,
  tensorType,
  tupleType,
  typeEquals,
  UNIT,
} from "@residua/ir-core";
import { bindingsOf } from "../program/bindings.js";
import type { Draft, OpenType } from "../program/draft.js";
import type { Emitter } from "../program/emitter.js";
import { Rewriter } from "../program/rewriter.js";
import { remembered } from "../remembered.js";
import type { AdjointValues, Holder } from "./adjoint-values.js";

/** Marks the way from a cell to its shadow until cells are paired. No operator can have this name. */
const SHADOW_OF = "#shadow";

const contentOf = (cell: Atom): Type => (cell.type as Extract<Type, { kind: "ref" }>).content;

function withoutExtents(type: Type): Type {
  if (type.kind !== "tensor") return mapType(type, withoutExtents);
  return tensorType(
    type.dtype,
    type.shape.map(() => "?"),
  );
}

export class Shadows {
  private readonly open: OpenType;
  private readonly zero: string;
  private readonly holders = new Map<string, Holder>();
  /** Whether one cell may go by two types, which differ in a `?`. */
  private readonly loose: boolean;

  constructor(
    private readonly draft: Draft,
    private readonly values: AdjointValues,
  ) {
    this.open = draft.openType("Shadow");
    this.zero = this.open.add("Shadow_zero", []);
    const isLoose = ({ local, term }: Binding) => {
      const cell = term.kind === "refRead" || term.kind === "refWrite" ? term.cell : term.kind === "ref" && local;
      return cell && printType(cell.type).includes("?");
    };
    this.loose = [...draft.functions.values()].some((fn) => bindingsOf(fn).some(isLoose));
  }

  holder(cell: Atom): Holder {
    const content = this.loose ? withoutExtents(contentOf(cell)) : contentOf(cell);
    return remembered(this.holders, printType(content), () => ({
      type: this.open.type,
      ctor: this.open.add("Shadow_of", [this.values.typeOf(content)]),
      zero: this.zero,
      fields: [content],
    }));
  }

  private shadowOf(out: Emitter, cell: Atom): Atom {
    return out.op(SHADOW_OF, [cell], {}, refType(this.open.type));
  }

  read(out: Emitter, cell: Atom): Atom {
    return out.emit({ kind: "refRead", cell: this.shadowOf(out, cell) }, this.open.type);
  }

  write(out: Emitter, cell: Atom, value: Atom): void {
    out.emit({ kind: "refWrite", cell: this.shadowOf(out, cell), value }, UNIT);
  }

  clear(out: Emitter, cell: Atom): void {
    this.write(out, cell, out.construct(this.zero, [], this.open.type));
  }

  /** Gives every cell its shadow, once all the code that uses shadows is written. */
  pairCells(): void {
    const { draft, open, zero } = this;
    const shadow = refType(open.type);
    const paired = (type: Type): Type => {
      if (typeEquals(type, shadow)) return type;
      return type.kind === "ref" ? tupleType([mapType(type, paired), shadow]) : mapType(type, paired);
    };
    class Pairing extends Rewriter {
      protected override straight(binding: Binding): Term {
        const { out } = this;
        const term = super.straight(binding)!;
        if (term.kind === "op" && term.op === SHADOW_OF) return { kind: "project", tuple: term.args[0]!, index: 1 };
        if ((term.kind === "refRead" || term.kind === "refWrite") && term.cell.type.kind === "tuple")
          return { ...term, cell: out.project(term.cell, 0) };
        if (term.kind !== "ref") return term;
        const cell = out.emit(term, mapType(binding.local.type, paired));
        return {
          kind: "tuple",
          fields: [cell, out.emit({ kind: "ref", value: out.construct(zero, [], open.type) }, shadow)],
        };
      }
    }
    draft.retype(draft.types.values(), paired);
    for (const [name, fn] of draft.functions) draft.functions.set(name, new Pairing(paired).copy(fn));
  }
}
