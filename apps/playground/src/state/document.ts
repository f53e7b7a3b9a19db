// What is open. Examples and links are read-only sources: the first edit of one starts a new draft.
import { batch, signal } from "@preact/signals";
import { EXAMPLES, type Example } from "../examples/index.js";
import { type Argument, argumentOf, type Setup } from "../protocol.js";
import { type Draft, drafts, saveDraft } from "./drafts.js";
import { decodeLink } from "./link.js";
import { tab } from "./view.js";

export type Origin =
  | { readonly kind: "example" | "link" | "model"; readonly title: string }
  | { readonly kind: "draft"; readonly title: string; readonly draft: Draft };

export const setup = signal<Setup>(EXAMPLES[0]!.setup);
export const origin = signal<Origin>({ kind: "example", title: EXAMPLES[0]!.title });
/** Counts the documents opened, so that the editor knows when to start afresh. */
export const opened = signal(0);
export const notice = signal("");

function forgetLink(): void {
  if (location.hash) history.replaceState(null, "", location.pathname + location.search);
}

function open(next: Setup, from: Origin): void {
  if (from.kind !== "link") forgetLink();
  batch(() => {
    setup.value = next;
    origin.value = from;
    notice.value = "";
    opened.value++;
  });
}

export function openExample(example: Example): void {
  batch(() => {
    open(example.setup, { kind: "example", title: example.title });
    tab.value = example.tab;
  });
}

export const openDraft = (draft: Draft): void => open(draft.setup, { kind: "draft", title: draft.title, draft });

export function openLatest(): void {
  const [latest] = drafts.value;
  if (latest) openDraft(latest);
  else openExample(EXAMPLES[0]!);
}

/** Whether the address held a link that could be opened. */
export function openLink(): boolean {
  const link = decodeLink(location.hash);
  if (link && "value" in link) open(link.value, { kind: "link", title: "Shared program" });
  else if (link) queueMicrotask(() => (notice.value = link.problem.message));
  return link !== undefined && "value" in link;
}

const LARGEST_PROGRAM = 8 << 20;

/** A Relay program, or an ONNX model with any files of weights. */
export async function openFiles(files: readonly File[]): Promise<void> {
  const file = files.find(({ name }) => /\.(onnx|rly)$/i.test(name));
  const blank = { program: "", args: {}, off: [], fixShapes: false };
  if (!file) notice.value = "Open an ONNX model (.onnx) or a Relay program (.rly).";
  else if (/\.onnx$/i.test(file.name)) {
    const model = { id: `model ${opened.value}`, file, beside: files };
    open({ ...blank, model, fixShapes: true }, { kind: "model", title: file.name });
    tab.value = "graph";
  } else if (file.size > LARGEST_PROGRAM)
    notice.value = `${file.name} is over 8 MiB, which is too large for the editor.`;
  else open({ ...blank, program: await file.text() }, { kind: "link", title: file.name });
}

export function edit(change: Partial<Setup>): void {
  setup.value = { ...setup.value, ...change };
  const from = origin.value;
  const isWork = "program" in change || "args" in change;
  if (from.kind === "model" || (from.kind !== "draft" && !isWork)) return;
  const draft = saveDraft(from.title, setup.value, from.kind === "draft" ? from.draft : undefined);
  if (!draft) {
    notice.value =
      "This browser is not keeping your draft: its storage is full or turned off. Share makes a link that does.";
    return;
  }
  forgetLink();
  origin.value = { kind: "draft", title: from.title, draft };
}

export function editArgument(name: string, type: string, change: Argument): void {
  edit({ args: { ...setup.value.args, [name]: { ...argumentOf(setup.value, name, type), ...change, type } } });
}
