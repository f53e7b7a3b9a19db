// Type inference runs in two walks. The first states constraints and solves them as it goes, callees before callers,
// so that a mismatch is reported at the use. The second rebuilds the module with the solved types.
import type * as E from "fp-ts/lib/Either.js";
import { attempt, type Diagnostic } from "../../diagnostic.js";
import type { Atom, Module, TypeRules } from "../module.js";
import type { TextSpan } from "../text/cursor.js";
import { readModule } from "../text/parse.js";
import type { Type } from "../type.js";
import { Annotator } from "./annotate.js";
import { Constraints } from "./constraints.js";

function solved(module: Module, rules: TypeRules): Annotator {
  const constraints = new Constraints(module, rules);
  constraints.solve();
  return new Annotator(module, constraints);
}

/** The module with a type on every local and global, and an instance before each use of a polymorphic function. */
export const inferTypes = (module: Module, rules: TypeRules): E.Either<Diagnostic, Module> =>
  attempt(() => solved(module, rules).run());

export interface TypedSpan {
  readonly span: TextSpan;
  readonly type: Type;
}

/** The type of each variable, global and operation in a text, for editors. */
export const typesInText = (text: string, rules: TypeRules): E.Either<Diagnostic, TypedSpan[]> =>
  attempt(() => {
    const mentions: [TextSpan, Atom][] = [];
    const annotator = solved(
      readModule(text, (span, atom) => mentions.push([span, atom])),
      rules,
    );
    annotator.run();
    return mentions.map(([span, atom]) => ({ span, type: annotator.atom(atom).type }));
  });
