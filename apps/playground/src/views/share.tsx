import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { notice, setup } from "../state/document.js";
import { encodeLink } from "../state/link.js";

export function Share(): JSX.Element {
  const popover = useRef<HTMLDivElement>(null);
  const [link, setLink] = useState("");
  const [isCopied, setCopied] = useState(false);
  const { model, args } = setup.value;

  async function share(): Promise<void> {
    const fragment = encodeLink(setup.value);
    if ("problem" in fragment) {
      notice.value = fragment.problem.message;
      return;
    }
    history.replaceState(null, "", fragment.value);
    setLink(location.href);
    popover.current!.showPopover();
    // A page that is not secure has no clipboard, and the user may have denied it.
    setCopied(
      await navigator.clipboard?.writeText(location.href).then(
        () => true,
        () => false,
      ),
    );
  }

  return (
    <>
      <button
        type="button"
        class="primary"
        disabled={model !== undefined}
        title={model && "A model never leaves this page, so no link can hold it"}
        onClick={share}
      >
        Share
      </button>
      <div class="share" popover="auto" ref={popover}>
        <p role="status">
          {isCopied ? "Copied. The" : "This"} link holds the program, its arguments and the switches.
          {Object.values(args).some(({ file }) => file) && " Your files are not in it."}
        </p>
        <input readOnly aria-label="Link" value={link} onFocus={({ currentTarget }) => currentTarget.select()} />
      </div>
    </>
  );
}
