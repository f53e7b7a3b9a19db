import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { printDuration } from "residua/formats";
import { inspector, runner } from "../state/channel.js";
import { activity, baselineMs, isOutdated, losses, outcome, problem, runMs, start, stop } from "../state/session.js";
import { LossCurve } from "./loss-curve.js";
import { Parts } from "./parts.js";
import { Place } from "./place.js";

/** Quicker work shows no sign of itself, so that the page does not flicker with each key. */
const NOTICEABLE_MS = 350;
const PADDING = 10;

function useLasting(isOn: boolean): boolean {
  const [hasLasted, setLasted] = useState(false);
  useEffect(() => {
    if (!isOn) return setLasted(false);
    const timer = setTimeout(() => setLasted(true), NOTICEABLE_MS);
    return () => clearTimeout(timer);
  }, [isOn]);
  return isOn && hasLasted;
}

function Measurements(): JSX.Element | null {
  if (!outcome.value || isOutdated.value) return null;
  const { compileMs, threads } = outcome.value;
  const [ms, baseline] = [runMs.value, baselineMs.value];
  const threadsHint = crossOriginIsolated ? undefined : "Threads need a page that is cross-origin isolated";
  return (
    <span class="measurements">
      <span>
        compiled in <b>{printDuration(compileMs)}</b>
      </span>
      {ms !== undefined && (
        <span>
          runs in <b>{printDuration(ms)}</b>
        </span>
      )}
      {ms !== undefined && baseline !== undefined && (
        <span class="change">
          {(ms / baseline).toFixed(1)}× the {printDuration(baseline)} with all on
        </span>
      )}
      <span title={threadsHint}>{threads === 1 ? "1 thread" : `${threads} threads`}</span>
    </span>
  );
}

export function Result(): JSX.Element {
  const [doing, fault, ran] = [activity.value, problem.value, outcome.value];
  const isWorking = (doing !== undefined && doing !== "stopped") || runner.busy.value || inspector.busy.value;
  const isSlow = useLasting(doing === "running");
  const isStale = isOutdated.value || isSlow;
  const region = useRef<HTMLElement>(null);
  const [heldHeight, holdHeight] = useState(0);
  // An error takes the room that the result took, so that the stages do not jump as one types.
  useLayoutEffect(() => {
    if (!isStale) holdHeight(region.current!.offsetHeight);
  });
  // The weights of a training step would push its loss and its other results out of sight.
  const parts = ran?.trains ? ran.result.filter(({ label }) => !/^result\.[01](\.|$)/.test(label)) : ran?.result;
  return (
    <div class="result">
      <header class="bar">
        <h2>Result</h2>
        {!isSlow && <Measurements />}
        <span class="buttons">
          <button type="button" title="Run again (Ctrl+Enter)" onClick={start}>
            Run
          </button>
          <button type="button" class={isSlow ? "danger" : ""} disabled={!isWorking} onClick={stop}>
            Stop
          </button>
        </span>
      </header>
      <section
        aria-label="Result"
        aria-busy={doing === "running"}
        ref={region}
        style={{ paddingBlock: `${PADDING}px` }}
      >
        <div role="status" style={{ minHeight: `${isStale ? heldHeight - 2 * PADDING : 0}px` }}>
          {fault && (
            <p class="fault">
              <b>Error</b> <Place span={fault.span} />{" "}
              {fault.argument && !fault.message.startsWith("argument") && `argument ${fault.argument}: `}
              {fault.message}
            </p>
          )}
          {!fault && isSlow && <p class="hint working">Still compiling or running…</p>}
          {doing === "stopped" && <p class="hint">Stopped.</p>}
        </div>
        {parts && !isStale && (
          <div class="outcome">
            {ran?.trains && <LossCurve losses={losses.value} />}
            <Parts parts={parts} />
          </div>
        )}
      </section>
    </div>
  );
}
