/**
 * An identity. `c` and `k` stand for literals, `p`, `q` and `r` for conditions, and other names for any index.
 * Sums and products match in any order, and a name in one may stand for several terms, or for none.
 */
export interface Rule {
  readonly before: string;
  readonly after: string;
  readonly when: string;
}

const rule = (before: string, after: string, when = "true"): Rule => ({ before, after, when });

/** The rules, and each again under the same condition with the two words of every pair exchanged. */
function withTwins(pairs: readonly (readonly [string, string])[], ...rules: Rule[]): Rule[] {
  const twins = new Map(pairs.flatMap(([a, b]) => [[a, b] as const, [b, a] as const]));
  const twin = (text: string) => text.replace(/\w+|&&|\|\|/g, (word) => twins.get(word) ?? word);
  return rules.flatMap((one) => [one, rule(twin(one.before), twin(one.after), one.when)]);
}

const MIN_MAX = ["min", "max"] as const;
const AND_OR = ["&&", "||"] as const;
const ROUNDINGS = [
  ["floordiv", "truncdiv"],
  ["floormod", "truncmod"],
] as const;

const extremeRules = () =>
  withTwins(
    [MIN_MAX, AND_OR],
    rule("min(a, b) * c + x + y", "min(a * c + x, b * c + x) + y", "0 < c"),
    rule("min(a, b) * c + x + y", "max(a * c + x, b * c + x) + y", "c < 0"),
    rule("min(x + a, b)", "min(a, b - x) + x"),
    rule("min(x * a, x * b)", "min(a, b) * x", "0 <= x"),
    rule("min(x * a, x * b)", "max(a, b) * x", "x < 0"),
    rule("min(max(a, b), x)", "max(min(a, x), min(b, x))"),
    rule("min(max(x, a), max(x, b))", "max(min(a, b), x)"),
    rule("min(a, b) * c + max(a, b) * c + y", "(a + b) * c + y"),
    rule("min(a, b) * max(a, b) * x + y", "a * b * x + y"),
    rule("min(floordiv(a, c) + x, floordiv(b, c) + y)", "floordiv(min(a + x * c, b + y * c), c)", "0 < c"),
    rule("min(floordiv(a, c) + x, floordiv(b, c) + y)", "floordiv(max(a + x * c, b + y * c), c)", "c < 0"),
    rule("min(truncdiv(a, c), truncdiv(b, c))", "truncdiv(min(a, b), c)", "0 < c"),
    rule("min(truncdiv(a, c), truncdiv(b, c))", "truncdiv(max(a, b), c)", "c < 0"),
    rule("floordiv(min(a, b) * k + x, c)", "min(floordiv(a * k + x, c), floordiv(b * k + x, c))", "0 < c && 0 < k"),
    rule("0 <= min(a, b) * c + x", "0 <= a * c + x && 0 <= b * c + x", "0 < c"),
    rule("0 <= min(a, b) * c + x", "0 <= a * c + x || 0 <= b * c + x", "c < 0"),
    rule("0 <= x + a && 0 <= x + b", "0 <= min(a, b) + x"),
    rule("min(select(p, a, b), x)", "select(p, min(a, x), min(b, x))"),
    rule("select(p, min(x, a), min(x, b))", "min(select(p, a, b), x)"),
  );

const selectRules = () => [
  rule("select(p, a, b)", "select(!p, b, a)"),
  rule("select(p, a, b) * z + x + y", "select(p, a * z + x, b * z + x) + y"),
  rule("select(p, x + a, b)", "select(p, a, b - x) + x"),
  rule("select(p, x * a, x * b)", "select(p, a, b) * x"),
  rule("select(p, a, select(q, a, b))", "select(p || q, a, b)"),
  rule("select(p, select(q, a, x), select(q, b, x))", "select(q, select(p, a, b), x)"),
  rule("select(0 <= x, a, b)", "max(a, b)", "x == a - b || x == a - b - 1"),
  rule("select(0 <= x, a, b)", "min(a, b)", "x == b - a || x == b - a - 1"),
  rule("0 <= select(p, a, b) * c + x", "select(p, 0 <= a * c + x, 0 <= b * c + x)"),
  rule("select(p, a, b) * c + x == 0", "select(p, a * c + x == 0, b * c + x == 0)"),
  rule("select(p, q, r)", "p && q || !p && r"),
  ...["floordiv", "floormod", "truncdiv", "truncmod"].flatMap((op) => [
    rule(`${op}(select(p, a, b), x)`, `select(p, ${op}(a, x), ${op}(b, x))`),
    rule(`select(p, ${op}(a, x), ${op}(b, x))`, `${op}(select(p, a, b), x)`),
    rule(`select(p, ${op}(x, a), ${op}(x, b))`, `${op}(x, select(p, a, b))`),
  ]),
];

const divisionRules = () => [
  ...withTwins(
    ROUNDINGS,
    rule("floordiv(a, b) * b * x + y", "(a - floormod(a, b)) * x + y", "b != 0"),
    rule("floormod(a, b) * x + y", "(a - floordiv(a, b) * b) * x + y", "b != 0"),
    rule("floordiv(x * a, x * b)", "floordiv(a, b)", "x != 0"),
    rule("floormod(x * a, x * b)", "floormod(a, b) * x", "x != 0"),
  ),
  rule("floordiv(a, c) + x + y", "floordiv(a + x * c, c) + y", "c != 0"),
  rule("floordiv(a, c)", "-floordiv(c - 1 - a, c)", "0 < c"),
  rule("floordiv(a, c) + floordiv(b, c) * k + y", "floordiv(floormod(b, c) + a - b, c) + y", "k == -1"),
  rule("floordiv(a, c) + floordiv(b, c) * k + y", "y - floordiv(floormod(a, c) + b - a, c)", "k == -1"),
  rule("floordiv(a, c)", "floordiv(0 - a, 0 - c)"),
  rule("0 <= a && 0 <= c * x + b", "x == floordiv(b, 0 - c)", "c < -1 && a + c * x + b == -1 - c"),
];

const conditionRules = () => [
  ...withTwins([AND_OR], rule("(p && q) || (p && r)", "p && (q || r)"), rule("!p && !q", "!(p || q)")),
  rule("0 <= a && 0 <= b", "a == 0", "a + b == 0"),
  rule("0 <= a || 0 <= b", "a != -1", "a + b == -2"),
  rule("0 <= a || b == 0", "0 <= b", "b == a + 1"),
  rule("0 <= a && b != 0", "0 < a", "a == b"),
  rule("0 <= x * a", "0 <= a", "0 < x"),
  rule("x * a == 0", "a == 0", "x != 0"),
];

/** Many of these lengthen an expression, on the way to a shorter one. */
export const rules = (): Rule[] => [...extremeRules(), ...selectRules(), ...divisionRules(), ...conditionRules()];
