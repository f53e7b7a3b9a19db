import type { JSX } from "preact";
import { SWITCHES, type Switch } from "../protocol.js";
import { edit, setup } from "../state/document.js";
import { TABS, type Tab, tab } from "../state/view.js";
import { Download } from "./download.js";
import { Graph } from "./graph.js";
import { Passes } from "./passes.js";
import { Profile } from "./profile.js";
import { StageText } from "./stage-text.js";
import { Unfolding } from "./unfolding.js";

const ORDER = Object.keys(TABS) as Tab[];

function Switches(): JSX.Element {
  const { off } = setup.value;
  const flip = (name: Switch) =>
    edit({ off: off.includes(name) ? off.filter((other) => other !== name) : [...off, name] });
  return (
    <fieldset class="switches" aria-label="Optimisations">
      {(Object.entries(SWITCHES) as [Switch, string][]).map(([name, label]) => (
        <label key={name}>
          <input type="checkbox" checked={!off.includes(name)} onChange={() => flip(name)} />
          {label}
        </label>
      ))}
    </fieldset>
  );
}

function TabList(): JSX.Element {
  function onKeyDown(event: KeyboardEvent): void {
    const at = ORDER.indexOf(tab.value);
    const to = { ArrowLeft: at - 1, ArrowRight: (at + 1) % ORDER.length, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    select(ORDER.at(to)!);
    document.getElementById(`tab-${tab.value}`)!.focus();
  }
  function select(next: Tab): void {
    tab.value = next;
  }
  return (
    <div class="tabs" role="tablist" aria-label="Stages" onKeyDown={onKeyDown}>
      {ORDER.map((each) => (
        <button
          key={each}
          type="button"
          role="tab"
          id={`tab-${each}`}
          aria-controls="stage"
          aria-selected={each === tab.value}
          tabIndex={each === tab.value ? 0 : -1}
          onClick={() => select(each)}
        >
          {TABS[each]}
        </button>
      ))}
    </div>
  );
}

function panelOf(shown: Tab): JSX.Element {
  switch (shown) {
    case "unfolding":
      return <Unfolding />;
    case "graph":
      return <Graph />;
    case "profile":
      return <Profile />;
    case "passes":
      return <Passes />;
    default:
      return <StageText key={shown} stage={shown} />;
  }
}

export function Stages(): JSX.Element {
  return (
    <section class="stages" aria-label="Compilation">
      <header class="bar">
        <Switches />
        <Download />
      </header>
      <TabList />
      <div id="stage" role="tabpanel" aria-labelledby={`tab-${tab.value}`}>
        {panelOf(tab.value)}
      </div>
    </section>
  );
}
