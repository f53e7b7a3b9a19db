import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { printDuration } from "residua/formats";
import { KernelDetail, NO_KERNELS, percent, totalMs, useProfile } from "./kernel.js";
import { Pending } from "./pending.js";

const MOST_ROWS = 500;

export function Profile(): JSX.Element {
  const asked = useProfile();
  const [selected, select] = useState(-1);
  return (
    <Pending asked={asked}>
      {(profile) => {
        if (profile.length === 0) return <p class="hint empty">{NO_KERNELS}</p>;
        const total = totalMs(profile);
        const dearest = [...profile.entries()].sort(([, a], [, b]) => b.ms - a.ms).slice(0, MOST_ROWS);
        return (
          <>
            <div class="scroll tables">
              <table class="figures" aria-label="Kernels">
                <thead>
                  <tr>
                    <th>Kernel</th>
                    <th class="number">Time in a run</th>
                    <th colSpan={2}>Share</th>
                    <th class="number">GFLOP/s</th>
                    <th>Operators</th>
                  </tr>
                </thead>
                <tbody>
                  {dearest.map(([index, { name, ms, gflops, origins }]) => (
                    <tr key={index} class={index === selected ? "selected" : ""}>
                      <td>
                        <button
                          type="button"
                          class="place"
                          aria-pressed={index === selected}
                          onClick={() => select(index)}
                        >
                          {name}
                        </button>
                      </td>
                      <td class="number">{printDuration(ms)}</td>
                      <td class="number">{percent(ms, total)}</td>
                      <td>
                        <meter value={ms} max={dearest[0]![1].ms} />
                      </td>
                      <td class="number">{gflops.toFixed(1)}</td>
                      <td>{origins.join(", ")}</td>
                    </tr>
                  ))}
                </tbody>
              </table>
            </div>
            {profile[selected] && (
              <KernelDetail
                name={profile[selected].name}
                index={selected}
                profile={profile}
                onClose={() => select(-1)}
              />
            )}
          </>
        );
      }}
    </Pending>
  );
}
