/** What a program may not exceed. The nesting of calls and parentheses has no limit of its own. */
export const LIMITS = {
  /** Uses of variables, literals and calls. Compiling more would exhaust the heap that Node has by default. */
  operands: 1_000_000,
  /** Branches, clauses and functions inside one another. */
  blockDepth: 4096,
  /** Types, patterns, dimensions and attribute values inside one another. */
  typeDepth: 256,
  /** The parts of one type, written out in full. */
  typeSize: 250_000,
  /** The cases examined to show that one `match` is exhaustive. */
  matchCases: 1_000_000,
} as const;
