import * as E from "fp-ts/lib/Either.js";

/** Where something came from. Lines and columns count from 1. */
export type Span =
  | {
      readonly kind: "text";
      readonly line: number;
      readonly column: number;
      readonly length: number;
      readonly file?: string;
    }
  | { readonly kind: "node"; readonly name: string };

/** Why input was refused: what was expected, what came, and where. */
export interface Diagnostic {
  readonly message: string;
  readonly span?: Span | undefined;
}

class Refusal extends Error {
  constructor(readonly diagnostic: Diagnostic) {
    super(diagnostic.message);
  }
}

/** Gives up on bad input from deep inside a pass. `attempt` turns it into a value at the package's boundary. */
export function refuse(message: string, span?: Span): never {
  throw new Refusal({ message, span });
}

/** Catches `refuse`, and nothing else: a broken invariant still throws. */
export function attempt<A>(work: () => A): E.Either<Diagnostic, A> {
  try {
    return E.right(work());
  } catch (error) {
    if (error instanceof Refusal) return E.left(error.diagnostic);
    throw error;
  }
}

/** The inverse of `attempt`. A diagnostic with no place of its own gets `span`. */
export function orRefuse<A>(result: E.Either<Diagnostic, A>, span?: Span): A {
  return E.isRight(result) ? result.right : refuse(result.left.message, result.left.span ?? span);
}
