// Each draft has a key of its own in local storage, so that saving one can never harm another.
import { signal } from "@preact/signals";
import type { Setup } from "../protocol.js";
import { FORMAT_VERSION, fromSaved, toSaved } from "./saved.js";

export interface Draft {
  readonly key: string;
  readonly title: string;
  readonly savedAt: number;
  readonly setup: Setup;
}

const PREFIX = `residua:draft:v${FORMAT_VERSION}:`;

/** Storage may be forbidden, full or damaged. */
export function unlessRefused<A>(work: () => A): A | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

const readDraft = (key: string) =>
  unlessRefused((): Draft => {
    const { title, savedAt, setup } = JSON.parse(localStorage.getItem(key)!);
    return { key, title: String(title), savedAt: Number(savedAt), setup: fromSaved(setup) };
  });

function readAll(): Draft[] {
  const keys = unlessRefused(() => Object.keys(localStorage)) ?? [];
  return keys.flatMap((key) => (key.startsWith(PREFIX) && readDraft(key)) || []).sort((a, b) => b.savedAt - a.savedAt);
}

/** The latest first. */
export const drafts = signal(readAll());

addEventListener("storage", () => {
  drafts.value = readAll();
});

/** Replaces `earlier`, unless another tab has changed it since. It gives nothing if storage refuses. */
export function saveDraft(title: string, setup: Setup, earlier: Draft | undefined): Draft | undefined {
  const replaces = earlier && readDraft(earlier.key)?.savedAt === earlier.savedAt;
  const key = replaces ? earlier.key : `${PREFIX}${crypto.getRandomValues(new Uint32Array(2)).join("-")}`;
  return unlessRefused(() => {
    const draft = { key, title, savedAt: Date.now(), setup: toSaved(setup) };
    localStorage.setItem(key, JSON.stringify(draft));
    drafts.value = [draft, ...drafts.value.filter((other) => other.key !== key)];
    return draft;
  });
}

export function deleteDraft({ key }: Draft): void {
  localStorage.removeItem(key);
  drafts.value = readAll();
}
