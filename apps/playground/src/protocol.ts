// What the page and its workers say to each other.
import type { DataflowNode, Span, Tensor } from "residua";

export const SWITCHES = {
  partialEvaluation: "Partial evaluation",
  zeroElimination: "Zero elimination",
  fusion: "Fusion",
  cse: "CSE",
} as const;
export type Switch = keyof typeof SWITCHES;

/** What the user has changed about an argument. */
export interface Argument {
  /** The type that the parameter had then. */
  readonly type?: string | undefined;
  readonly text?: string | undefined;
  /** A tensor file or a picture, in place of the text. */
  readonly file?: File | undefined;
  readonly constant?: boolean | undefined;
}

export interface Model {
  /** Tells models apart, which a `File` cannot once it has crossed to a worker. */
  readonly id: string;
  readonly file: File;
  readonly beside: readonly File[];
}

/** Everything that decides what is compiled and run. */
export interface Setup {
  readonly program: string;
  /** Takes the place of the program. */
  readonly model?: Model | undefined;
  readonly args: Readonly<Record<string, Argument>>;
  readonly off: readonly Switch[];
  /** Whether to compile for the shapes of the arguments alone. */
  readonly fixShapes: boolean;
}

/** Equal ids mean equal setups. */
export interface Job extends Setup {
  readonly id: string;
}

export interface Problem {
  readonly message: string;
  readonly span?: Span | undefined;
  /** The parameter whose argument is at fault. */
  readonly argument?: string | undefined;
}

export interface Parameter {
  readonly name: string;
  readonly type: string;
  readonly sample: string;
  readonly isTensor: boolean;
  readonly hasOpenExtents: boolean;
}

export interface Checked {
  readonly params: readonly Parameter[];
  readonly outputs: readonly { readonly name: string; readonly type: string }[];
  readonly types: readonly { readonly span: Span; readonly type: string }[];
}

export interface Word {
  readonly label: string;
  readonly detail: string;
}

/** One part of a value: a tensor to draw, or else text. */
export type Shown = { readonly label: string; readonly type: string } & (
  | { readonly tensor: Tensor }
  | { readonly text: string }
);

export interface Outcome {
  readonly result: readonly Shown[];
  readonly args: ReadonlyMap<string, readonly Shown[]>;
  readonly compileMs: number;
  readonly threads: number;
  /** Whether the result is a loss followed by new values for the first argument. */
  readonly trains: boolean;
}

export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Box extends Point {
  readonly width: number;
  readonly height: number;
}

export interface Drawing {
  readonly width: number;
  readonly height: number;
  readonly nodes: readonly (Box & Pick<DataflowNode, "kind" | "label"> & { readonly type: string })[];
  readonly kernels: readonly (Box & { readonly index: number; readonly name: string })[];
  readonly edges: readonly (readonly Point[])[];
}

export type Reply<A> = { readonly value: A } | { readonly problem: Problem };

/** An edit lapses while its parameter has another type, unless it is a picture, which fits any size. */
export function argumentOf({ args }: Setup, name: string, type: string): Argument {
  const edited = Object.hasOwn(args, name) ? args[name]! : {};
  const isPicture = edited.file ? edited.file.type.startsWith("image/") : edited.text === "picture";
  return edited.type === type || (isPicture && /^Tensor\[\([^)]*,/.test(type)) ? edited : {};
}
