import { effect, signal } from "@preact/signals";
import type { Span } from "residua";
import { unlessRefused } from "./drafts.js";

export const TABS = {
  typed: "Typed",
  unfolding: "Unfolding",
  residual: "Residual",
  tensor: "Tensor",
  graph: "Graph",
  fused: "Fused",
  loops: "Loops",
  c: "C",
  wat: "Wasm",
  profile: "Profile",
  passes: "Passes",
} as const;
export type Tab = keyof typeof TABS;

export const tab = signal<Tab>("residual");

/** A place for the editor to select. */
export const revealed = signal<Span | undefined>(undefined);

const THEME_KEY = "residua:theme";
const chosenTheme = signal(unlessRefused(() => localStorage.getItem(THEME_KEY)));

effect(() => {
  if (chosenTheme.value) document.documentElement.dataset.theme = chosenTheme.value;
});

export function switchTheme(): void {
  const isDark = chosenTheme.value ? chosenTheme.value === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  chosenTheme.value = isDark ? "light" : "dark";
  unlessRefused(() => localStorage.setItem(THEME_KEY, chosenTheme.value!));
}
