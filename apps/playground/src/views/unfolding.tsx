import type { Trace, TraceNode } from "@residua/relay-pe";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { inspector } from "../state/channel.js";
import { useReply } from "../state/use-reply.js";
import { Pending } from "./pending.js";
import { Place } from "./place.js";

const MOST_SIBLINGS = 100;
/** A subtree this small starts open, as does any that holds a call that stays. */
const FEW_CALLS = 60;

const sizeOf = ({ children }: TraceNode): number => children.reduce((sum, child) => sum + sizeOf(child), 1);
const holdsStop = ({ children }: TraceNode): boolean => children.some((child) => !child.unfolded || holdsStop(child));

function Stamps({ stamps, minimum }: TraceNode): JSX.Element {
  return (
    <span class="stamps">
      {stamps.map((stamp, i) => {
        const least = minimum?.[i];
        const subject = i === 0 ? "The function itself" : `Argument ${i}`;
        const hint = `${subject}: ${stamp}${least === undefined ? "" : `; the least in the calls around it is ${least}`}`;
        return (
          <span key={i} class={least !== undefined && stamp < least ? "falls" : ""} title={hint}>
            {stamp}
          </span>
        );
      })}
    </span>
  );
}

function Call({ node }: { readonly node: TraceNode }): JSX.Element {
  const { callee, span, unfolded, reason, residual, children, omitted } = node;
  const [chosen, setChosen] = useState<boolean>();
  const isOpen = chosen ?? (unfolded && (sizeOf(node) <= FEW_CALLS || holdsStop(node)));
  return (
    <li>
      <div class={`call ${unfolded ? "" : "stays"}`}>
        {children.length + omitted > 0 ? (
          <button
            type="button"
            class="twisty"
            aria-expanded={isOpen}
            aria-label={`Calls inside ${callee}`}
            onClick={() => setChosen(!isOpen)}
          />
        ) : (
          <span class="twisty" />
        )}
        <span class="name">{callee}</span>
        <Stamps {...node} />
        <span class="verdict">{unfolded ? "unfolded" : residual ? `calls @${residual}` : "stays"}</span>
        <span class="hint">
          {reason}
          {!unfolded && children.length > 0 && "; the attempt below was rolled back"}
        </span>
        <Place span={span} />
      </div>
      {isOpen && <Calls nodes={children} omitted={omitted} />}
    </li>
  );
}

function Calls({ nodes, omitted }: { readonly nodes: readonly TraceNode[]; readonly omitted: number }): JSX.Element {
  const [limit, setLimit] = useState(MOST_SIBLINGS);
  return (
    <ul>
      {nodes.slice(0, limit).map((node, i) => (
        <Call key={i} node={node} />
      ))}
      {nodes.length > limit && (
        <li>
          <button type="button" class="quiet" onClick={() => setLimit(limit + MOST_SIBLINGS)}>
            Show more of {nodes.length} calls
          </button>
        </li>
      )}
      {omitted > 0 && <li class="hint">{omitted.toLocaleString("en")} more calls were unfolded</li>}
    </ul>
  );
}

function Evaluation({ trace, title }: { readonly trace: Trace; readonly title: string | undefined }): JSX.Element {
  return (
    <>
      {trace.functions.slice(0, MOST_SIBLINGS).map(({ name, calls }) => (
        <div key={name}>
          <h3>
            @{name} {title && <span class="hint">{title}</span>}
          </h3>
          {calls.length > 0 ? <Calls nodes={calls} omitted={0} /> : <p class="hint">It calls no function.</p>}
        </div>
      ))}
      {trace.functions.length > MOST_SIBLINGS && (
        <p class="hint">and {trace.functions.length - MOST_SIBLINGS} more functions</p>
      )}
    </>
  );
}

export function Unfolding(): JSX.Element {
  const asked = useReply((wanted, job) => inspector.call(wanted, "unfolding", job));
  return (
    <Pending asked={asked}>
      {(traces) => (
        <>
          <p class="caption">
            <span>
              Each call shows the creation times of its function and arguments: a whole number counts by its value, and
              0 is unknown. Recursion unfolds while one{" "}
              <span class="stamps">
                <span class="falls">falls</span>
              </span>
              .
            </span>
          </p>
          <div class="scroll unfolding">
            {traces.length === 0 && <p class="hint">Partial evaluation is off, so every call stays.</p>}
            {traces.map((trace, i) => (
              <Evaluation
                key={i}
                trace={trace}
                title={traces.length > 1 ? ["before gradients", "after gradients"][i] : undefined}
              />
            ))}
          </div>
        </>
      )}
    </Pending>
  );
}
