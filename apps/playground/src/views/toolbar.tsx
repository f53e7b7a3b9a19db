import type { JSX } from "preact";
import { EXAMPLES } from "../examples/index.js";
import icon from "../icon.svg";
import { openDraft, openExample, openFiles, openLatest, origin } from "../state/document.js";
import { deleteDraft, drafts } from "../state/drafts.js";
import { switchTheme } from "../state/view.js";
import { FileButton } from "./file-button.js";
import { Share } from "./share.js";

const when = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

function choose(value: string): void {
  const example = EXAMPLES.find(({ title }) => title === value);
  const draft = drafts.value.find(({ key }) => key === value);
  if (example) openExample(example);
  else if (draft) openDraft(draft);
}

function Gallery(): JSX.Element {
  const from = origin.value;
  const value = from.kind === "draft" ? from.draft.key : from.kind === "example" ? from.title : "";
  const remove = () => {
    if (from.kind !== "draft" || !confirm("Delete this draft for good?")) return;
    deleteDraft(from.draft);
    openLatest();
  };
  return (
    <div class="gallery">
      <select
        aria-label="Examples and drafts"
        value={value}
        onChange={({ currentTarget }) => choose(currentTarget.value)}
      >
        {value === "" && <option value="">{from.title}</option>}
        <optgroup label="Examples">
          {EXAMPLES.map(({ title }) => (
            <option key={title} value={title}>
              {title}
            </option>
          ))}
        </optgroup>
        {drafts.value.length > 0 && (
          <optgroup label="Your drafts">
            {drafts.value.map(({ key, title, savedAt }) => (
              <option key={key} value={key}>{`Draft of ${when.format(savedAt || 0)} (from ${title})`}</option>
            ))}
          </optgroup>
        )}
      </select>
      {from.kind === "draft" && (
        <button type="button" class="quiet" onClick={remove}>
          Delete draft
        </button>
      )}
    </div>
  );
}

export function Toolbar(): JSX.Element {
  return (
    <header class="toolbar">
      <h1>
        <img src={icon} alt="" width="24" height="24" />
        Residua <span>playground</span>
      </h1>
      <Gallery />
      <div class="actions">
        <FileButton label="Open an ONNX model or a Relay file" multiple onFiles={openFiles}>
          Open<span class="wide"> .onnx</span>
        </FileButton>
        <Share />
        <button
          type="button"
          class="icon"
          aria-label="Switch between the light and dark themes"
          title="Light or dark theme"
          onClick={switchTheme}
        >
          <svg viewBox="0 0 16 16" width="16" height="16" aria-hidden="true">
            <circle cx="8" cy="8" r="6.5" fill="none" stroke="currentColor" stroke-width="1.5" />
            <path d="M8 1.5a6.5 6.5 0 0 1 0 13z" fill="currentColor" />
          </svg>
        </button>
      </div>
    </header>
  );
}
