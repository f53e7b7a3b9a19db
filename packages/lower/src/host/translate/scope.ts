// Operators are pure, so they wait in an open region while other bindings pass them, and fusion sees as long a run as
// possible. What stores one of the region's results (a constructor, a write to a cell) waits behind it. Anything
// else that needs a result closes the region, as does every call and branch.
import {
  at,
  cast,
  compute,
  constantOf,
  type DType,
  type Expr,
  ExprMap,
  elementCount,
  literal,
  type Placeholder,
  placeholder,
  type Span,
  scalarOf,
  type Tensor,
  TRUE,
  type Variable,
  variable,
} from "@residua/ir-core";
import { type ClosureCode, type Instruction, isRecord, type Operators } from "../flow.js";
import type { Known, Meaning } from "./meaning.js";

/** The tensors that variables hold, in one procedure. */
export class Tensors {
  readonly holders = new Map<Placeholder, Variable>();
  /** Where it is more exact than the type: sizes stand for each `?`. */
  readonly shapes = new Map<Expr, readonly Expr[]>();
  private readonly placeholders = new Map<Variable, Placeholder>();

  placeholderOf(holder: Variable, dtype: DType, shape: readonly Expr[]): Placeholder {
    let known = this.placeholders.get(holder);
    if (!known) {
      known = placeholder(holder.name, dtype, this.shapes.get(holder) ?? shape);
      this.placeholders.set(holder, known);
      this.holders.set(known, holder);
    }
    return known;
  }
}

/** Collects the instructions of one block. */
export class Scope {
  private readonly instructions: Instruction[] = [];
  private open: Operators | undefined;
  private readonly held = new Map<Tensor, Variable>();
  private behind: Instruction[] = [];
  private readonly waiting = new Set<Expr>();
  /** For each type of cell, the last write that waits behind the region. */
  private readonly writes = new Map<string, { readonly cell: Expr; readonly content: Meaning }>();
  private readonly checked = new ExprMap<true>();

  constructor(readonly tensors: Tensors) {}

  /** The tensor that the open region will put in `holder`. */
  pending(holder: Meaning): Tensor | undefined {
    return holder.kind === "variable" ? this.open?.results.get(holder) : undefined;
  }

  private waits(values: readonly Expr[]): boolean {
    return values.some((value) => this.waiting.has(value) || this.pending(value));
  }

  /** Runs `instruction` ahead of the open region, unless it `needs` what that makes. */
  emit(instruction: Instruction, needs: readonly Expr[] = []): void {
    if (this.waits(needs)) this.close();
    this.instructions.push(instruction);
  }

  close(): void {
    if (!this.open) return;
    for (const next of this.behind) {
      // An accumulator can be updated in place only once its cell has let go of it.
      if (next.kind === "write" && !this.waiting.has(next.cell))
        this.instructions.push({ kind: "vacate", cell: next.cell, pointers: next.values.filter(isRecord).length });
    }
    this.instructions.push(this.open);
    for (const next of this.behind) this.instructions.push(next);
    this.open = undefined;
    this.behind = [];
    for (const table of [this.held, this.waiting, this.writes]) table.clear();
  }

  finish(kind: "yield" | "return", result: Meaning): Instruction[] {
    const values = this.slotsOf(result);
    this.close();
    this.instructions.push({ kind, values });
    return this.instructions;
  }

  let(name: string, value: Expr): Variable {
    const result = variable(name, value.type);
    this.emit({ kind: "let", result, value });
    return result;
  }

  /** Adds `tensor` to the open region, and gives the variable that will hold it. */
  compute(name: string, tensor: Tensor, op?: string): Variable {
    const given = tensor.kind === "placeholder" ? this.tensors.holders.get(tensor) : this.held.get(tensor);
    if (given) return given;
    this.open ??= { kind: "operators", holders: this.tensors.holders, results: new Map(), origins: new Map() };
    const holder = variable(name, tensor.shape.length > 0 ? "address" : tensor.dtype);
    this.open.results.set(holder, tensor);
    if (op) this.open.origins.set(tensor, { op });
    this.held.set(tensor, holder);
    this.tensors.shapes.set(holder, tensor.shape);
    return holder;
  }

  /** The value, from here on, of an index or bool expression that reads tensors. */
  evaluate(e: Expr): Expr {
    const holder = this.compute(
      "extent",
      compute([], () => (e.type === "index" ? cast("int64", e) : e)),
    );
    this.close();
    return holder;
  }

  check(condition: Expr, reason: string, span: Span | undefined): void {
    if (condition === TRUE || this.checked.get(condition)) return;
    this.checked.set(condition, true);
    this.emit({ kind: "check", condition, reason, span });
  }

  construct(name: string, tag: number | ClosureCode, fields: readonly Expr[]): Variable {
    const result = variable(name, "address");
    const instruction: Instruction = { kind: "construct", result, tag, fields };
    if (this.waits(fields)) {
      this.behind.push(instruction);
      this.waiting.add(result);
    } else this.emit(instruction);
    return result;
  }

  /** Cells with different keys are different cells. */
  write(key: string, cell: Expr, content: Meaning): void {
    const values = this.slotsOf(content);
    const instruction: Instruction = { kind: "write", cell, values };
    if (this.writes.has(key) || this.waits([cell, ...values])) {
      this.behind.push(instruction);
      this.writes.set(key, { cell, content });
    } else this.emit(instruction);
  }

  /** What a write that still waits puts in `cell`. Where there is none, the cell can be read here. */
  written(key: string, cell: Expr): Meaning | undefined {
    const last = this.writes.get(key);
    if (last?.cell === cell) return last.content;
    if (last) this.close();
    return undefined;
  }

  private hold({ tensor, basis }: Known): Expr {
    const isScalar = tensor.shape.length === 0;
    if (isScalar && tensor.kind === "constant") return literal(tensor.dtype, scalarOf(tensor.value));
    // What is much larger than the constants that it comes from, as zeros are, is better made than stored.
    if (elementCount(tensor.shape.map((extent) => constantOf(extent)!)) > 2 * basis)
      return this.compute(
        "filled",
        compute(tensor.shape, (...axes) => at(tensor, ...axes)),
      );
    const result = variable("constant", isScalar ? tensor.dtype : "address");
    this.emit({ kind: "constant", result, tensor });
    return result;
  }

  /** The variables and literals that hold `meaning`. */
  slotsOf(meaning: Meaning): Expr[] {
    if (meaning.kind === "tuple") return meaning.fields.flatMap((field) => this.slotsOf(field));
    return [meaning.kind === "closure" ? meaning.record : meaning.kind === "known" ? this.hold(meaning) : meaning];
  }
}
