import { searchKeymap } from "@codemirror/search";
import { EditorState } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { highlighting, LANGUAGES } from "./languages.js";

interface Props {
  readonly text: string;
  readonly language: keyof typeof LANGUAGES;
  readonly label: string;
  readonly wraps?: boolean;
}

/** Read-only code. Only the lines in view are drawn, so it may be megabytes long. */
export function Listing({ text, language, label, wraps }: Props): JSX.Element {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  useLayoutEffect(() => {
    const attributes = EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" });
    const readOnly = [EditorState.readOnly.of(true), EditorView.editable.of(false)];
    const extensions = [
      LANGUAGES[language],
      highlighting,
      lineNumbers(),
      keymap.of(searchKeymap),
      readOnly,
      attributes,
      wraps ? EditorView.lineWrapping : [],
    ];
    view.current = new EditorView({ parent: parent.current!, extensions });
    return () => view.current!.destroy();
  }, [language, label, wraps]);
  useLayoutEffect(() => {
    const { doc } = view.current!.state;
    if (doc.toString() !== text) view.current!.dispatch({ changes: { from: 0, to: doc.length, insert: text } });
  }, [text, language, label, wraps]);
  return <div class="code" ref={parent} />;
}
