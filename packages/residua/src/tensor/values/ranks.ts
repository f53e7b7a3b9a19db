// Arithmetic on ranks, for the type checker. The rank `number` is one that is known only when tracing.
type Rows<T> = [
  [],
  [T],
  [T, T],
  [T, T, T],
  [T, T, T, T],
  [T, T, T, T, T],
  [T, T, T, T, T, T],
  [T, T, T, T, T, T, T],
  [T, T, T, T, T, T, T, T],
];
type Counted = 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8;
type Count<N extends number> = N extends Counted ? Rows<0>[N] : 0[];
type Length<T> = T extends { readonly length: infer N extends number } ? N : never;

/** One `T` for each axis. */
export type PerAxis<T, R extends number> = R extends Counted ? Readonly<Rows<T>[R]> : readonly T[];

export type Plus<A extends number, B extends number> = number extends A | B
  ? number
  : Length<[...Count<A>, ...Count<B>]>;

export type Minus<A extends number, B extends number> = [A | B] extends [Counted]
  ? Count<A> extends [...Count<B>, ...infer Rest]
    ? Length<Rest>
    : never
  : number;

/** The rank of what two ranks broadcast to. */
export type Larger<A extends number, B extends number> = number extends A | B
  ? number
  : [Minus<A, B>] extends [never]
    ? B
    : A;

/** A vector gives a product no axis. */
export type ProductRank<A extends number, B extends number> = number extends A | B
  ? number
  : A extends 1
    ? Minus<B, 1>
    : B extends 1
      ? Minus<A, 1>
      : Larger<A, B>;

type Forwards = [never, 0, 0 | 1, 0 | 1 | 2, 0 | 1 | 2 | 3, 0 | 1 | 2 | 3 | 4];
type Backwards = [never, -1, -1 | -2, -1 | -2 | -3, -1 | -2 | -3 | -4, -1 | -2 | -3 | -4 | -5];

/** The axes of a rank. A negative one counts from the end. */
export type Axis<R extends number> = R extends 0 | 1 | 2 | 3 | 4 | 5 ? Forwards[R] | Backwards[R] : number;
