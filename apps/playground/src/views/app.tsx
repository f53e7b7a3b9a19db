import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { Editor } from "../editor/editor.js";
import { notice, opened, openFiles, setup } from "../state/document.js";
import { Arguments } from "./arguments.js";
import { Divider } from "./divider.js";
import { ModelCard } from "./model-card.js";
import { Result } from "./result.js";
import { Stages } from "./stages.js";
import { Toolbar } from "./toolbar.js";

/** Takes files that are dropped anywhere, before the editor can paste them. */
function DropZone(): JSX.Element {
  const isOver = useSignal(false);
  useEffect(() => {
    const onDrag = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation();
      isOver.value = event.type === "dragover" || (event.type === "dragleave" && event.relatedTarget !== null);
      if (event.type === "drop") openFiles([...event.dataTransfer.files]);
    };
    for (const type of ["dragover", "dragleave", "drop"] as const) addEventListener(type, onDrag, true);
  }, []);
  return (
    <div class="drop-zone" hidden={!isOver.value}>
      Drop an ONNX model or a Relay program. It stays in this page.
    </div>
  );
}

function Notice(): JSX.Element | null {
  if (!notice.value) return null;
  return (
    <div class="notice" role="alert">
      <span>{notice.value}</span>
      <button type="button" onClick={() => (notice.value = "")}>
        Dismiss
      </button>
    </div>
  );
}

export function App(): JSX.Element {
  const { model } = setup.value;
  return (
    <>
      <Toolbar />
      <Notice />
      <main>
        <div class="column source" key={opened.value}>
          {model ? <ModelCard model={model} /> : <Editor />}
          <Arguments />
        </div>
        <Divider key={model ? "model" : "program"} initial={model ? 32 : 46} />
        <div class="column output" key={`output ${opened.value}`}>
          <Result />
          <Stages />
        </div>
      </main>
      <DropZone />
    </>
  );
}
