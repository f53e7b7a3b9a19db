import type { ComponentChildren, JSX } from "preact";
import { useRef } from "preact/hooks";

interface Props {
  readonly label: string;
  readonly accept?: string;
  readonly multiple?: boolean;
  readonly quiet?: boolean;
  readonly onFiles: (files: File[]) => void;
  readonly children: ComponentChildren;
}

export function FileButton({ label, accept, multiple, quiet, onFiles, children }: Props): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  function onChange(): void {
    const files = [...input.current!.files!];
    // Or choosing the same file again would go unnoticed.
    input.current!.value = "";
    if (files.length > 0) onFiles(files);
  }
  return (
    <>
      <button type="button" class={quiet ? "quiet" : ""} title={label} onClick={() => input.current!.click()}>
        {children}
      </button>
      <input
        ref={input}
        type="file"
        hidden
        aria-label={label}
        accept={accept}
        multiple={multiple}
        onChange={onChange}
      />
    </>
  );
}
