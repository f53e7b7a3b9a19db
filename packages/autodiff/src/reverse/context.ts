import type { Binding, Global, Local, Type } from "@residua/ir-core";
import type { Draft } from "../program/draft.js";
import type { Activity } from "./activity.js";
import type { AdjointValues } from "./adjoint-values.js";
import type { Leaves } from "./leaves.js";
import type { OperatorAdjoints } from "./operator-adjoints.js";
import type { Shadows } from "./shadows.js";

/** One constructor of a tape, and the locals of the forward pass that it keeps. */
export interface TapeRecord {
  readonly ctor: string;
  readonly saved: readonly Local[];
}

/** What the forward pass must leave behind for a call or a branch. A branch has one record for each arm. */
export interface Tape {
  readonly local: Local;
  readonly records: readonly TapeRecord[];
}

export type Tapes = Map<Binding, Tape>;

/** One active leaf of a parameter. */
export interface ParamLeaf {
  readonly param: number;
  readonly leaf: number;
  /** Whether the backward function takes the adjoint so far, and adds to it in place. */
  readonly threaded: boolean;
}

/** How to call the two halves of a differentiated function. */
export interface Halves {
  /** Takes the arguments, and the `start` of a tape if the function loops. Gives the result and a tape. */
  readonly forward: Global;
  /** Takes that tape, the `fixed` arguments, the result's adjoint and the threaded adjoints. Gives those of `leaves`. */
  readonly backward: Global;
  readonly tape: Type;
  readonly start: { readonly ctor: string; readonly type: Type } | undefined;
  /** The parameters that a recursion passes on unchanged, and that need no place on its tape. */
  readonly fixed: readonly number[];
  readonly leaves: readonly ParamLeaf[];
}

/** What is shared by the code that is written for one gradient. */
export interface Context {
  readonly draft: Draft;
  readonly leaves: Leaves;
  readonly values: AdjointValues;
  readonly operators: OperatorAdjoints;
  readonly activity: Activity;
  /** Whether zero adjoints must stay zero through every operator. */
  readonly masked: boolean;
  readonly shadows: () => Shadows;
  readonly halvesOf: (name: string) => Halves;
}
