import { acceptCompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, indentOnInput } from "@codemirror/language";
import { lintKeymap, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { EditorView, highlightActiveLine, highlightActiveLineGutter, keymap, lineNumbers } from "@codemirror/view";
import { effect } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { edit, setup } from "../state/document.js";
import { problem, start } from "../state/session.js";
import { revealed } from "../state/view.js";
import { assistance, diagnosticsOf, rangeOf } from "./assistance.js";
import { highlighting, LANGUAGES } from "./languages.js";

function createEditor(parent: Element): EditorView {
  const runNow = () => Boolean(start());
  return new EditorView({
    parent,
    doc: setup.peek().program,
    extensions: [
      [LANGUAGES.relay, highlighting, assistance],
      [lineNumbers(), highlightActiveLine(), highlightActiveLineGutter(), history()],
      [bracketMatching(), closeBrackets(), indentOnInput()],
      keymap.of([
        { key: "Mod-Enter", run: runNow },
        { key: "Tab", run: acceptCompletion },
      ]),
      keymap.of([...closeBracketsKeymap, ...defaultKeymap, ...searchKeymap, ...historyKeymap, ...lintKeymap]),
      EditorView.contentAttributes.of({ "aria-label": "Program" }),
      EditorView.updateListener.of(({ docChanged, state }) => docChanged && edit({ program: state.doc.toString() })),
    ],
  });
}

/** It reads the document only once: give it a new key for each that is opened. */
export function Editor(): JSX.Element {
  const parent = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const view = createEditor(parent.current!);
    const stopUnderlining = effect(() => {
      const found = problem.value;
      const applies = found?.job.program === setup.peek().program;
      view.dispatch(setDiagnostics(view.state, diagnosticsOf(view.state.doc, applies ? found : undefined)));
    });
    const stopRevealing = effect(() => {
      const range = rangeOf(view.state.doc, revealed.value);
      if (!range) return;
      view.dispatch({ selection: { anchor: range.from, head: range.to }, scrollIntoView: true });
      view.focus();
      revealed.value = undefined;
    });
    return () => {
      stopUnderlining();
      stopRevealing();
      view.destroy();
    };
  }, []);
  return <div class="code editor" ref={parent} />;
}
