import type { JSX } from "preact";
import { printDuration, printSize } from "residua/formats";
import { inspector } from "../state/channel.js";
import { useReply } from "../state/use-reply.js";
import { Pending } from "./pending.js";
import { countLines } from "./stage-text.js";

export function Passes(): JSX.Element {
  const asked = useReply((wanted, job) => inspector.call(wanted, "passes", job));
  return (
    <Pending asked={asked}>
      {({ timings, sizes }) => {
        const total = timings.reduce((sum, { ms }) => sum + ms, 0);
        const longest = Math.max(...timings.map(({ ms }) => ms));
        return (
          <div class="scroll tables">
            <table class="figures" aria-label="Pass times">
              <thead>
                <tr>
                  <th>Pass</th>
                  <th class="number">Time</th>
                  <th />
                </tr>
              </thead>
              <tbody>
                {timings.map(({ pass, ms }) => (
                  <tr key={pass}>
                    <td>{pass}</td>
                    <td class="number">{ms.toFixed(1)} ms</td>
                    <td>
                      <meter value={ms} max={longest} />
                    </td>
                  </tr>
                ))}
              </tbody>
              <tfoot>
                <tr>
                  <th>Total</th>
                  <th class="number">{printDuration(total)}</th>
                  <th />
                </tr>
              </tfoot>
            </table>
            <table class="figures" aria-label="Stage sizes">
              <thead>
                <tr>
                  <th>Stage</th>
                  <th class="number" colSpan={2}>
                    Size as text
                  </th>
                </tr>
              </thead>
              <tbody>
                {sizes.map(([stage, { lines, characters }]) => (
                  <tr key={stage}>
                    <td>{stage}</td>
                    <td class="number">{countLines(lines)}</td>
                    <td class="number">{printSize(characters)}</td>
                  </tr>
                ))}
              </tbody>
            </table>
          </div>
        );
      }}
    </Pending>
  );
}
