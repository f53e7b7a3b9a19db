// Writes an expression of a given sort. Branches test only integers and data, so every float that a program computes
// is a smooth function of its float arguments. Recursion counts or descends, so only a knot tied through a cell can
// fail to end.
import type { Choices } from "../choices.js";
import {
  ANY_VECTOR,
  anySort,
  BOOL,
  constructorsOf,
  FLOAT,
  func,
  INT,
  list,
  option,
  ref,
  type Sort,
  TERM,
  tuple,
  tupleText,
  VECTOR,
} from "./sorts.js";

export interface Variable {
  readonly name: string;
  readonly sort: Sort;
}

/** A function that may be called with `fixed` as its first argument, which keeps its recursion finite. */
export interface Recursion {
  readonly name: string;
  readonly fixed: (choices: Choices) => string;
  readonly params: readonly Sort[];
  readonly result: Sort;
}

export interface Scope {
  readonly variables: readonly Variable[];
  readonly recursions: readonly Recursion[];
  readonly depth: number;
  readonly gradients: boolean;
  readonly fresh: () => string;
}

type Production = readonly [weight: number, write: () => string];

export const declare = (variables: readonly Variable[]): string =>
  variables.map(({ name, sort }) => `${name}: ${sort.text}`).join(", ");

class Writer {
  constructor(
    private readonly choices: Choices,
    private readonly scope: Scope,
    private readonly sort: Sort,
  ) {}

  write(): string {
    const { choices, scope, sort } = this;
    const fitting = scope.variables.filter(
      (v) => v.sort.text === sort.text || (v.sort.kind === "vector" && sort.kind === "vector"),
    );
    const variable = () => {
      const chosen = choices.pick(fitting.toReversed());
      return chosen.sort.text === sort.text ? chosen.name : this.typed(chosen.name);
    };
    const productions: Production[] = [[scope.depth > 0 ? 2 : 1, () => this.introduce()]];
    productions.push([fitting.length > 0 ? 4 : 0, fitting.length > 0 ? variable : () => this.introduce()]);
    if (scope.depth > 0) productions.push(...this.control(), ...this.operations(), ...this.uses());
    return choices.weighted(productions)();
  }

  private sub(sort: Sort, variables: readonly Variable[] = [], recursions: readonly Recursion[] = []): string {
    const { scope, choices } = this;
    return expression(choices, sort, {
      ...scope,
      variables: [...scope.variables, ...variables],
      recursions: [...scope.recursions, ...recursions],
      depth: scope.depth - choices.between(1, 2),
    });
  }

  private subs(sorts: readonly Sort[]): string[] {
    return sorts.map((sort) => this.sub(sort));
  }

  private variable(sort: Sort): Variable {
    return { name: this.scope.fresh(), sort };
  }

  /** Half of the time a sort that is in scope, so that variables get used. */
  private otherSort(onlyData = false): Sort {
    const { choices, scope } = this;
    const isKnown = !onlyData && scope.variables.length > 0 && choices.chance(0.5);
    return isKnown ? choices.pick(scope.variables).sort : anySort(choices, 2, onlyData);
  }

  private typed(text: string): string {
    const bound = this.variable(this.sort);
    return `(let ${declare([bound])} = ${text}; ${bound.name})`;
  }

  private introduce(): string {
    const { choices, scope, sort } = this;
    switch (sort.kind) {
      case "int":
        return choices.pick(["0", "1", "2", "3", "5", "-1", "2147483647"]);
      case "bool":
        return choices.pick(["False", "True"]);
      case "float":
        return choices.pick(["1f64", "0.5f64", "-0.75f64", "0f64"]);
      case "vector":
        return this.typed(`full(${this.sub(FLOAT)}, shape=[5], dtype="float64")`);
      case "tuple":
        return tupleText(this.subs(sort.inner));
      case "ref":
        return `ref(${this.sub(sort.inner[0]!)})`;
      case "function": {
        const params = sort.inner.slice(0, -1).map((param) => this.variable(param));
        return `(fn(${declare(params)}) -> ${sort.inner.at(-1)!.text} { ${this.sub(sort.inner.at(-1)!, params)} })`;
      }
      default: {
        const [empty, ...others] = constructorsOf(sort);
        if (scope.depth < -2 || !choices.chance(scope.depth > 0 ? 0.9 : 0.5)) return this.typed(empty![0]);
        const [ctor, fields] = choices.pick(others);
        return `${ctor}(${this.subs(fields).join(", ")})`;
      }
    }
  }

  private control(): Production[] {
    const { sort, choices } = this;
    return [
      [
        5,
        () => {
          const bound = this.variable(this.otherSort());
          return `(let ${declare([bound])} = ${this.sub(bound.sort)};\n${this.sub(sort, [bound])})`;
        },
      ],
      [3, () => `(if (${this.sub(BOOL)}) {\n${this.sub(sort)}\n} else {\n${this.sub(sort)}\n})`],
      [2, () => this.match()],
      [
        1.5,
        () => {
          const params = choices.several(0, 2, () => this.otherSort());
          return `(${this.sub(func(params, sort))})(${this.subs(params).join(", ")})`;
        },
      ],
      [0.5, () => `(${this.sub(tuple([this.otherSort(), sort]))}).1`],
      [0.5, () => `ref_read(${this.sub(ref(sort))})`],
      [1.5, () => this.countedLoop()],
      [1, () => this.structuralRecursion()],
      [
        1,
        () => {
          const item = this.otherSort();
          const [name, params] = choices.pick([
            ["@foldl", [sort, item]],
            ["@foldr", [item, sort]],
          ] as const);
          return `${name}(${this.subs([func(params, sort), sort, list(item)]).join(", ")})`;
        },
      ],
      [0.3, () => `@iterate(${this.sub(func([sort], sort))}, ${this.count()})(${this.sub(sort)})`],
      [0.05, () => `@hd(${this.sub(list(sort))})`],
      [
        0.3,
        () => {
          const [name, other] = [this.scope.fresh(), this.otherSort()];
          const second = `fn[A, B](%first: A, %second: B) -> B { %second }`;
          return `(let ${name} = ${second};\n${name}(${name}(0, ${this.sub(other)}), ${this.sub(sort)}))`;
        },
      ],
    ];
  }

  /** Of what is in scope: calls, projections, reads and writes. */
  private uses(): Production[] {
    const { choices, scope, sort } = this;
    const gives = (result: Sort | undefined) => result?.text === sort.text;
    const productions: Production[] = [];
    // What gives another sort is bound, for its effects and for later use.
    const use = (weight: number, result: Sort, write: () => string) =>
      productions.push(
        gives(result)
          ? [2 * weight, write]
          : [
              weight / 2,
              () => {
                const bound = this.variable(result);
                return `(let ${declare([bound])} = ${write()};\n${this.sub(sort, [bound])})`;
              },
            ],
      );
    for (const { name, fixed, params, result } of scope.recursions)
      use(3, result, () => `${name}(${[fixed(choices), ...this.subs(params)].join(", ")})`);
    for (const {
      name,
      sort: { kind, inner },
    } of scope.variables) {
      if (kind === "function") use(2, inner.at(-1)!, () => `${name}(${this.subs(inner.slice(0, -1)).join(", ")})`);
      if (kind === "tuple") for (const [i, field] of inner.entries()) use(0.5, field, () => `${name}.${i}`);
      if (kind !== "ref") continue;
      use(1.5, inner[0]!, () => `ref_read(${name})`);
      const [old, change] = [this.variable(inner[0]!), inner[0] === INT ? "* 3 + 1" : ""];
      productions.push([
        2.5,
        () =>
          `(let ${old.name} = ref_read(${name}) ${change};\nref_write(${name}, ${this.sub(old.sort, [old])});\n${this.sub(sort)})`,
      ]);
    }
    return productions;
  }

  private operations(): Production[] {
    const { choices, scope, sort } = this;
    const infix = (symbols: readonly string[], a: Sort, b = a) =>
      `(${this.sub(a)} ${choices.pick(symbols)} ${this.sub(b)})`;
    const call = (name: string, ...params: Sort[]) => `${name}(${this.subs(params).join(", ")})`;
    const productions: Production[] = [];
    if (scope.gradients && (sort.kind === "float" || sort.kind === "vector"))
      productions.push([
        2,
        () => {
          const [other, result] = [this.otherSort(true), choices.chance(0.7) ? FLOAT : this.otherSort(true)];
          return `grad(${this.sub(func([sort, other], result))})(${this.subs([sort, other]).join(", ")}).1.0`;
        },
      ]);
    const own: Partial<Record<Sort["kind"], Production[]>> = {
      int: [
        [6, () => infix(["+", "-", "*", "/"], INT)],
        [0.5, () => call("@length", list(this.otherSort()))],
      ],
      bool: [
        [12, () => infix(["<", "==", ">="], INT)],
        [2, () => call("logical_xor", BOOL, BOOL)],
      ],
      float: [
        [5, () => infix(["+", "-"], FLOAT)],
        [5, () => `sin(${infix(["*"], FLOAT)})`],
        [2, () => call("mean", choices.pick([VECTOR, ANY_VECTOR]))],
        [1, () => `take(${this.subs([VECTOR, INT]).join(", ")}, axis=0)`],
      ],
      vector: [
        [6, () => this.typed(infix(["+", "-"], sort, choices.pick([VECTOR, ANY_VECTOR, FLOAT])))],
        [3, () => `tanh(${infix(["*"], sort)})`],
        [2, () => `reverse(${this.sub(sort)}, axis=0)`],
      ],
      list: [
        [
          2,
          () => {
            const item = this.otherSort();
            return call("@map", func([item], sort.inner[0]!), list(item));
          },
        ],
        [1, () => call("@filter", func(sort.inner, BOOL), sort)],
        [1, () => call("@concat", sort, sort)],
        [1, () => call("@rev", sort)],
      ],
    };
    return [...productions, ...(own[sort.kind] ?? [])];
  }

  private count(): string {
    return this.choices.chance(0.6) ? `floor_mod(${this.sub(INT)}, 4)` : `${this.choices.between(0, 4)}`;
  }

  private pattern(sort: Sort, bound: Variable[], depth: number): string {
    const { choices } = this;
    const inner = (fields: readonly Sort[]) => fields.map((field) => this.pattern(field, bound, depth - 1));
    const constructors = constructorsOf(sort);
    if (depth > 0 && sort.kind === "tuple" && sort.inner.length > 0) return tupleText(inner(sort.inner));
    if (depth > 0 && constructors.length > 0 && choices.chance(0.8)) {
      const [ctor, fields] = choices.pick(constructors);
      return fields.length > 0 ? `${ctor}(${inner(fields).join(", ")})` : ctor;
    }
    if (!choices.chance(0.8)) return "_";
    bound.push(this.variable(sort));
    return bound.at(-1)!.name;
  }

  private match(): string {
    const { choices } = this;
    const data = () => choices.pick([() => TERM, () => list(this.otherSort()), () => option(this.otherSort())])();
    const subject = choices.chance(0.3) ? tuple([data(), data()]) : data();
    const clause = (depth: number) => {
      const bound: Variable[] = [];
      return `${this.pattern(subject, bound, depth)} => ${this.sub(this.sort, bound)}`;
    };
    const head = `(${this.sub(subject)})`;
    const clauses = Array.from({ length: choices.between(1, 3) }, () => clause(choices.between(1, 3)));
    if (choices.chance(0.03)) return `(match? ${head} {\n${clauses.join(",\n")}\n})`;
    return `(match ${head} {\n${[...clauses, clause(0)].join(",\n")}\n})`;
  }

  /** A local recursive function of `control` and some more parameters, and a call of it. */
  private recursive(
    control: Variable,
    start: string,
    body: (step: (fixed?: readonly string[], bound?: readonly Variable[]) => string) => string,
  ): string {
    const { choices, sort } = this;
    const name = this.scope.fresh();
    const sorts = choices.several(0, 2, (part) => (part.chance(0.5) ? sort : this.otherSort()));
    const params = sorts.map((param) => this.variable(param));
    const step = (fixed: readonly string[] = [], bound: readonly Variable[] = []) => {
      const variables = [control, ...params, ...bound];
      if (fixed.length === 0) return this.sub(sort, variables);
      const recursion = { name, fixed: (part: Choices) => part.pick(fixed), params: sorts, result: sort };
      const call = () =>
        `${name}(${[choices.pick(fixed), ...sorts.map((param) => this.sub(param, variables))].join(", ")})`;
      if (choices.chance(0.4)) return call();
      const rest = this.variable(sort);
      if (choices.chance(0.4))
        return `let ${rest.name} = ${call()};\n${this.sub(sort, [...variables, rest], [recursion])}`;
      return this.sub(sort, variables, [recursion]);
    };
    const definition = `fn(${declare([control, ...params])}) -> ${sort.text} {\n${body(step)}\n}`;
    return `(let ${name} = ${definition};\n${name}(${[start, ...this.subs(sorts)].join(", ")}))`;
  }

  private countedLoop(): string {
    const counter = this.variable(INT);
    const [test, next] = this.choices.pick([
      ["> 0", "- 1"],
      ["< 3", "+ 1"],
    ] as const);
    return this.recursive(
      counter,
      this.count(),
      (step) => `if (${counter.name} ${test}) {\n${step([`${counter.name} ${next}`])}\n} else {\n${step()}\n}`,
    );
  }

  private structuralRecursion(): string {
    const subject = this.variable(this.choices.chance(0.5) ? TERM : list(this.otherSort()));
    return this.recursive(subject, this.sub(subject.sort), (step) => {
      const clauses = constructorsOf(subject.sort).map(([ctor, sorts]) => {
        const fields = sorts.map((field) => this.variable(field));
        const smaller = fields.filter(({ sort }) => sort === subject.sort).map(({ name }) => name);
        const pattern = fields.length > 0 ? `${ctor}(${fields.map(({ name }) => name).join(", ")})` : ctor;
        return `${pattern} => {\n${step(smaller, fields)}\n}`;
      });
      return `match (${subject.name}) {\n${clauses.join(",\n")}\n}`;
    });
  }
}

export function expression(choices: Choices, sort: Sort, scope: Scope): string {
  return new Writer(choices.part(sort.text), scope, sort).write();
}
