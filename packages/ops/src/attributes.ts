// Readers that check one attribute of a call and give it a useful type.
import {
  type Attributes,
  type AttributeValue,
  type DType,
  type Expr,
  int,
  isDType,
  printExpr,
  refuse,
  type Scalar,
} from "@residua/ir-core";

export type AttributeReader<A> = (value: AttributeValue | undefined, name: string) => A;

export const isList = (value: AttributeValue | undefined): value is readonly AttributeValue[] => Array.isArray(value);
export const isExpr = (value: AttributeValue | undefined): value is Expr =>
  typeof value === "object" && value !== null && !isList(value);

export function showAttribute(value: AttributeValue): string {
  if (isList(value)) return `[${value.map(showAttribute).join(", ")}]`;
  if (isExpr(value)) return printExpr(value);
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "boolean") return value ? "True" : "False";
  return value === null ? "None" : Object.is(value, -0) ? "-0" : `${value}`;
}

/** Equal for calls whose attributes are equal. */
export function attributesKey(attrs: Attributes): string {
  let key = "";
  for (const name in attrs) key += `${name}=${showAttribute(attrs[name]!)};`;
  return key;
}

/** `attrs` with `f` applied to all but lists, in the alphabetical order of the names. */
export function mapAttributes(attrs: Attributes, f: (leaf: AttributeValue) => AttributeValue): Attributes {
  const visit = (value: AttributeValue): AttributeValue => (isList(value) ? value.map(visit) : f(value));
  return Object.fromEntries(
    Object.keys(attrs)
      .sort()
      .map((name) => [name, visit(attrs[name]!)]),
  );
}

export function someAttribute(attrs: Attributes, test: (leaf: AttributeValue) => boolean): boolean {
  const visit = (value: AttributeValue): boolean => (isList(value) ? value.some(visit) : test(value));
  for (const name in attrs) if (visit(attrs[name]!)) return true;
  return false;
}

function reader<A>(expected: string, convert: (value: AttributeValue) => A | undefined): AttributeReader<A> {
  return (value, name) => {
    if (value === undefined) refuse(`the attribute ${name} is missing: expected ${expected}`);
    const plain = isExpr(value) && value.kind === "literal" ? value.value : value;
    return convert(plain) ?? refuse(`expected ${expected} for the attribute ${name}, got ${showAttribute(value)}`);
  };
}

const whole = (value: AttributeValue) => (Number.isSafeInteger(value) ? (value as number) : undefined);
const atLeast = (least: number) => (value: AttributeValue) =>
  (whole(value) ?? least - 1) >= least ? whole(value) : undefined;

export const integer: AttributeReader<number> = reader("an integer", whole);
export const natural: AttributeReader<number> = reader("an integer that is not negative", atLeast(0));
export const positive: AttributeReader<number> = reader("a positive integer", atLeast(1));
export const real: AttributeReader<Scalar> = reader("a number", (value) =>
  typeof value === "number" || typeof value === "bigint" ? value : undefined,
);
export const flag: AttributeReader<boolean> = reader("True or False", (value) =>
  typeof value === "boolean" || value === 0 || value === 1 ? Boolean(value) : undefined,
);
export const text: AttributeReader<string> = reader("a string", (value) =>
  typeof value === "string" ? value : undefined,
);
export const dtypeName: AttributeReader<DType> = reader('a dtype such as "float32"', (value) => {
  const name = value === "int" ? "int32" : value === "float" ? "float32" : value === "uint1" ? "bool" : value;
  return typeof name === "string" && isDType(name) ? name : undefined;
});

/** An integer that may depend on sizes. */
export const symbolic: AttributeReader<Expr> = reader("an integer or a dimension", (value) => {
  if (isExpr(value)) return value;
  return typeof value === "bigint" || Number.isInteger(value) ? int(value as Scalar) : undefined;
});

export const ignored: AttributeReader<undefined> = () => undefined;

export function oneOf<const A extends string>(...choices: A[]): AttributeReader<A> {
  return reader(choices.map((choice) => `"${choice}"`).join(" or "), (value) => choices.find((each) => each === value));
}

/** A lone item counts as a list of one. */
export function list<A>(item: AttributeReader<A>): AttributeReader<A[]> {
  return (value, name) => {
    if (value === undefined) refuse(`the attribute ${name} is missing: expected a list`);
    return (isList(value) ? value : [value]).map((each) => item(each, name));
  };
}

/** `None` and `""` ask for the default, as leaving the attribute out does. */
export function orElse<A, const B>(read: AttributeReader<A>, fallback: B): AttributeReader<A | B> {
  return (value, name) => (value === undefined || value === null || value === "" ? fallback : read(value, name));
}

export const optional = <A>(read: AttributeReader<A>): AttributeReader<A | undefined> => orElse(read, undefined);
