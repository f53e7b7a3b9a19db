import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { inspector } from "../state/channel.js";
import { notice } from "../state/document.js";
import { round } from "../state/session.js";

const TARGETS = { wasm: "wasm", c: "C" } as const;
type Target = keyof typeof TARGETS;

/** Long enough for the browser to have begun saving. */
const LINK_LIFE_MS = 60_000;

export function Download(): JSX.Element {
  const [building, setBuilding] = useState<Target>();
  async function download(target: Target): Promise<void> {
    const { job, wanted } = round.value!;
    setBuilding(target);
    const reply = await inspector.call(wanted, "standalone", job, target);
    setBuilding(undefined);
    if ("problem" in reply) {
      notice.value = `Nothing was built: ${reply.problem.message}`;
      return;
    }
    const href = URL.createObjectURL(reply.value);
    const stem = job.model?.file.name.replace(/\.onnx$/i, "") ?? "program";
    Object.assign(document.createElement("a"), { href, download: `${stem}-${target}.zip` }).click();
    setTimeout(() => URL.revokeObjectURL(href), LINK_LIFE_MS);
  }
  return (
    <span class="buttons">
      <span class="hint">Download</span>
      {(Object.entries(TARGETS) as [Target, string][]).map(([target, label]) => (
        <button
          key={target}
          type="button"
          aria-label={`Download ${label}`}
          title="A build that runs without Residua"
          disabled={!round.value || building !== undefined}
          onClick={() => download(target)}
        >
          {building === target ? "…" : label}
        </button>
      ))}
    </span>
  );
}
