import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

const [LEAST, MOST] = [20, 75];
const STEPS: Readonly<Record<string, number>> = { ArrowLeft: -2, ArrowRight: 2 };

/** Sets the share of the page's width that the program takes. */
export function Divider({ initial }: { readonly initial: number }): JSX.Element {
  const [percent, setPercent] = useState(initial);
  const moveTo = (next: number) => setPercent(Math.min(MOST, Math.max(LEAST, next)));
  useLayoutEffect(() => document.body.style.setProperty("--split", `${percent}%`), [percent]);
  return (
    <hr
      class="divider"
      tabIndex={0}
      aria-label="Width of the left column"
      aria-orientation="vertical"
      aria-valuemin={LEAST}
      aria-valuemax={MOST}
      aria-valuenow={Math.round(percent)}
      onKeyDown={({ key }) => moveTo(percent + (STEPS[key] ?? 0))}
      onPointerDown={({ currentTarget, pointerId }) => currentTarget.setPointerCapture(pointerId)}
      onPointerMove={({ currentTarget, pointerId, clientX }) =>
        currentTarget.hasPointerCapture(pointerId) && moveTo((100 * clientX) / innerWidth)
      }
    />
  );
}
