import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { argumentOf, type Parameter } from "../protocol.js";
import { edit, editArgument, setup } from "../state/document.js";
import { checked, outcome, problem } from "../state/session.js";
import { FileButton } from "./file-button.js";
import { Parts } from "./parts.js";

const MOST_LISTED = 200;

function ArgumentRow({ name, type, sample, isTensor }: Parameter): JSX.Element {
  const { text = sample, file, constant = false } = argumentOf(setup.value, name, type);
  const [chosen, setChosen] = useState<boolean>();
  const isOpen = chosen ?? (file !== undefined || text === "picture");
  const fault = problem.value?.argument === name ? problem.value.message : undefined;
  const parts = outcome.value?.args.get(name)?.filter((part) => "tensor" in part) ?? [];
  return (
    <li>
      <div class="line">
        <span class="name">%{name}</span>
        <span class="type" title={type}>
          {type}
        </span>
        {parts.length > 0 && (
          <button type="button" class="quiet" aria-expanded={isOpen} onClick={() => setChosen(!isOpen)}>
            {isOpen ? "Hide" : "View"}
          </button>
        )}
        {isTensor && (
          <FileButton
            quiet
            label={`Load ${name} from a picture, .npy, .pb or .json`}
            accept="image/*,.npy,.pb,.json"
            onFiles={([picked]) => editArgument(name, type, { file: picked })}
          >
            File
          </FileButton>
        )}
        {(file || text !== sample) && (
          <button
            type="button"
            class="quiet"
            onClick={() => editArgument(name, type, { text: undefined, file: undefined })}
          >
            Reset
          </button>
        )}
        <label title="Known at compile time: the program is specialised to it">
          <input
            type="checkbox"
            aria-label={`${name} is constant`}
            checked={constant}
            onChange={() => editArgument(name, type, { constant: !constant })}
          />
          constant
        </label>
      </div>
      <textarea
        rows={1}
        spellcheck={false}
        autocapitalize="off"
        aria-label={`Argument ${name}`}
        aria-invalid={fault !== undefined}
        disabled={file !== undefined}
        value={file?.name ?? text}
        onInput={({ currentTarget }) => editArgument(name, type, { text: currentTarget.value })}
      />
      {fault && <p class="fault">{fault}</p>}
      {isOpen && <Parts parts={parts} />}
    </li>
  );
}

export function Arguments(): JSX.Element | null {
  const params = checked.value?.params ?? [];
  const { fixShapes } = setup.value;
  if (params.length === 0) return null;
  return (
    <section class="arguments" aria-label="Arguments">
      <header class="bar">
        <h2>Arguments</h2>
        <span class="hint wide">numbers, [lists], (tuples), Constructors(…), random, zeros, ones or picture</span>
        {params.some((param) => param.hasOpenExtents) && (
          <label title="Compile for these arguments' shapes alone, and not for every size">
            <input type="checkbox" checked={fixShapes} onChange={() => edit({ fixShapes: !fixShapes })} />
            fix shapes
          </label>
        )}
      </header>
      <ul>
        {params.slice(0, MOST_LISTED).map((param) => (
          <ArgumentRow key={param.name} {...param} />
        ))}
        {params.length > MOST_LISTED && (
          <li class="hint">The other {params.length - MOST_LISTED} take made-up values.</li>
        )}
      </ul>
    </section>
  );
}
