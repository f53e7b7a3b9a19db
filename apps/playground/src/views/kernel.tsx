import type { JSX } from "preact";
import type { KernelProfile } from "residua";
import { printDuration } from "residua/formats";
import { Listing } from "../editor/listing.js";
import { inspector, runner } from "../state/channel.js";
import { quiet, runningSignal } from "../state/session.js";
import { type Asked, useReply } from "../state/use-reply.js";
import { Pending } from "./pending.js";

export const NO_KERNELS = "No kernel is needed: what is left of this program works on scalars, or on nothing.";

/** The mean of the faster slices: the others were cold or interrupted, and a browser's clock is too coarse for just one. */
function typicalOf(slices: readonly KernelProfile[][]): KernelProfile[] {
  const faster = slices.toSorted((a, b) => totalMs(a) - totalMs(b)).slice(0, Math.ceil(slices.length / 2));
  return faster[0]!.map((kernel, i) => {
    const ms = totalMs(faster.map((slice) => slice[i]!)) / faster.length;
    return { ...kernel, ms, gflops: ms > 0 ? kernel.operations / ms / 1e6 : 0 };
  });
}

export const useProfile = (): Asked<KernelProfile[]> =>
  useReply((_, job) => {
    const wanted = runningSignal();
    return quiet().then(async () => {
      const reply = await runner.sample(wanted, "profile", job);
      return "value" in reply ? { value: typicalOf(reply.value) } : reply;
    });
  });

export const totalMs = (profile: readonly KernelProfile[]): number => profile.reduce((sum, { ms }) => sum + ms, 0);
export const percent = (part: number, whole: number): string => `${((100 * part) / (whole || 1)).toFixed(0)}%`;

interface Props {
  readonly name: string;
  readonly index: number;
  readonly profile: readonly KernelProfile[] | undefined;
  readonly onClose: () => void;
}

export function KernelDetail({ name, index, profile, onClose }: Props): JSX.Element {
  const code = useReply((wanted, job) => inspector.call(wanted, "kernelText", job, name), name);
  const cost = profile?.[index];
  return (
    <aside class="kernel" aria-label="Kernel">
      <header class="caption">
        <span>
          <b class="name">{name}</b>{" "}
          {cost &&
            `${printDuration(cost.ms)}, ${percent(cost.ms, totalMs(profile))} of all kernels, ${cost.gflops.toFixed(1)} GFLOP/s`}
        </span>
        <button type="button" class="quiet" onClick={onClose}>
          Close
        </button>
      </header>
      <Pending asked={code}>{(text) => <Listing text={text} language="ir" label="Kernel code" />}</Pending>
    </aside>
  );
}
