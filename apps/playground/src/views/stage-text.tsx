import type { JSX } from "preact";
import { printSize } from "residua/formats";
import type { LANGUAGES } from "../editor/languages.js";
import { Listing } from "../editor/listing.js";
import { inspector } from "../state/channel.js";
import { withAllOn } from "../state/session.js";
import { useReply } from "../state/use-reply.js";
import { TABS } from "../state/view.js";
import { Pending } from "./pending.js";

const TEXT_STAGES = {
  typed: ["relay", "Every value has a name and a type."],
  residual: ["relay", "What is left after partial evaluation and gradients."],
  tensor: ["ir", "Each operator as its definition, element by element."],
  fused: ["ir", "The kernels, and the operators that each computes."],
  loops: ["ir", "Tiled and vectorised loops, for both back ends."],
  c: ["c", "Portable C, with vector extensions."],
  wat: ["wat", "The WebAssembly that runs here."],
} as const satisfies Record<string, readonly [keyof typeof LANGUAGES, string]>;

export const countLines = (lines: number): string => `${lines.toLocaleString("en")} line${lines === 1 ? "" : "s"}`;

export function StageText({ stage }: { readonly stage: keyof typeof TEXT_STAGES }): JSX.Element {
  const [language, meaning] = TEXT_STAGES[stage];
  const asked = useReply((wanted, job) => inspector.call(wanted, "stageText", job, stage));
  const baseline = useReply((wanted, job) =>
    job.off.length > 0 ? inspector.call(wanted, "stageSize", withAllOn(job), stage) : undefined,
  );
  return (
    <Pending asked={asked}>
      {({ text, lines, characters }) => (
        <>
          <p class="caption">
            <span>{meaning}</span>
            <span class="size">
              {countLines(lines)}, {printSize(characters)}
              {baseline.isFresh && baseline.value && (
                <span class="change">{countLines(baseline.value.lines)} with all on</span>
              )}
            </span>
          </p>
          <Listing
            text={text}
            language={language}
            wraps={stage === "tensor" || stage === "fused"}
            label={`${TABS[stage]} stage`}
          />
        </>
      )}
    </Pending>
  );
}
