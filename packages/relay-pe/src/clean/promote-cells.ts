// Replaces each private cell by its content. A function that took the cell takes the content, and returns the new one
// beside its result, as does a branch that writes it. The tuples are made naively: evaluating the module again
// removes them, and puts tail calls back in tail position.
import {
  type Atom,
  type Binding,
  type Block,
  BlockBuilder,
  blocksOf,
  descend,
  type Func,
  functionType,
  globalAtom,
  type Local,
  local,
  type Module,
  runWork,
  type Term,
  type Type,
  tailOf,
  tupleType,
  type Work,
  withBlocks,
} from "@residua/ir-core";
import { privateCells } from "./private-cells.js";

/** A rewritten block that has yet to return its cells. */
interface OpenBlock {
  readonly builder: BlockBuilder;
  readonly result: Atom;
  /** The last content of each cell from outside it that it writes. */
  readonly written: ReadonlyMap<Atom, Atom>;
}

const contentType = ({ type }: Atom) => (type as Extract<Type, { kind: "ref" }>).content;
const withContents = (type: Type, cells: readonly Atom[]) =>
  cells.length === 0 ? type : tupleType([type, ...cells.map(contentType)]);

class Promoter {
  private readonly contents = new Map<Atom, Atom>();

  constructor(
    private readonly module: Module,
    private readonly cells: ReadonlySet<Atom>,
  ) {}

  *func(fn: Func): Work<Func> {
    const own = this.cellsAmong(fn.params);
    for (const cell of own) this.contents.set(cell, local(cell.name, contentType(cell)));
    const params = fn.params.map((param) => (this.contents.get(param) ?? param) as Local);
    const body = this.close(yield* descend(this.block(fn.body, own)), own);
    return { ...fn, params, resultType: withContents(fn.resultType, own), body };
  }

  private cellsAmong<A extends Atom>(atoms: readonly A[]): A[] {
    return atoms.filter((atom) => this.cells.has(atom));
  }

  private close({ builder, result, written }: OpenBlock, cells: readonly Atom[]): Block {
    if (cells.length === 0) return builder.finish(result);
    const fields = [result, ...cells.map((cell) => written.get(cell) ?? this.contents.get(cell)!)];
    return builder.finish(builder.bind({ kind: "tuple", fields }, tupleType(fields.map(({ type }) => type))));
  }

  /** `returned` lists the cells that the function returns, if this block ends it. */
  private *block(block: Block, returned: readonly Atom[] | undefined): Work<OpenBlock> {
    const { contents } = this;
    const builder = new BlockBuilder();
    const before = new Map<Atom, Atom | undefined>();
    const write = (cell: Atom, value: Atom) => {
      if (!before.has(cell)) before.set(cell, contents.get(cell));
      contents.set(cell, value);
    };
    const unpack = (binding: Binding, term: Term, cells: readonly Atom[]) => {
      if (cells.length === 0) return builder.bindings.push({ ...binding, term });
      const tuple = builder.bind(term, withContents(binding.local.type, cells), binding.span);
      for (const [i, cell] of cells.entries())
        write(
          cell,
          builder.bind({ kind: "project", tuple, index: i + 1 }, contentType(cell), undefined, (cell as Local).name),
        );
      return builder.bindings.push({ ...binding, term: { kind: "project", tuple, index: 0 } });
    };
    for (const binding of block.bindings) {
      const { term } = binding;
      if (term.kind === "ref" && this.cells.has(binding.local)) write(binding.local, term.value);
      else if (term.kind === "refRead" && this.cells.has(term.cell)) unpack(binding, contents.get(term.cell)!, []);
      else if (term.kind === "refWrite" && this.cells.has(term.cell)) {
        write(term.cell, term.value);
        unpack(binding, { kind: "tuple", fields: [] }, []);
      } else if (term.kind === "call") unpack(binding, this.call(term), this.cellsAmong(term.args));
      else if (term.kind === "lambda") unpack(binding, { kind: "lambda", fn: yield* this.func(term.fn) }, []);
      else {
        const inTail = binding === tailOf(block) ? returned : undefined;
        const arms: OpenBlock[] = [];
        for (const arm of blocksOf(term)) arms.push(yield* descend(this.block(arm, inTail)));
        const cells = (arms.length > 0 && inTail) || [...new Set(arms.flatMap(({ written }) => [...written.keys()]))];
        unpack(
          binding,
          withBlocks(
            term,
            arms.map((arm) => this.close(arm, cells)),
          ),
          cells,
        );
      }
    }
    const written = new Map<Atom, Atom>();
    for (const [cell, content] of before) {
      if (!content) continue;
      written.set(cell, contents.get(cell)!);
      contents.set(cell, content);
    }
    return { builder, result: block.result, written };
  }

  private call(term: Extract<Term, { kind: "call" }>): Term {
    if (term.callee.kind !== "global") return term;
    const { params, resultType } = this.module.functions.get(term.callee.name)!;
    const types = params.map((param) => (this.cells.has(param) ? contentType(param) : param.type));
    const callee = globalAtom(term.callee.name, functionType(types, withContents(resultType, this.cellsAmong(params))));
    return { kind: "call", callee, args: term.args.map((arg) => this.contents.get(arg) ?? arg) };
  }
}

/** Gives `module` itself if it has no private cell. */
export function promoteCells(module: Module): Module {
  const cells = privateCells(module);
  if (cells.size === 0) return module;
  const promoter = new Promoter(module, cells);
  const functions = [...module.functions].map(([name, fn]) => [name, runWork(promoter.func(fn))] as const);
  return { ...module, functions: new Map(functions) };
}
