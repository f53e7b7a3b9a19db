import { attempt, type Diagnostic } from "@residua/ir-core";
import { ResiduaError } from "@residua/runtime";
import type * as E from "fp-ts/lib/Either.js";

/** Where the packages' refusals become the library's exceptions. */
export function orThrow<A>(result: E.Either<Diagnostic, A>): A {
  if (result._tag === "Left") throw new ResiduaError(result.left.message, result.left.span);
  return result.right;
}

export const throwing = <A>(work: () => A): A => orThrow(attempt(work));
