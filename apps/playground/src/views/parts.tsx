import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Tensor } from "residua";
import { pictureLayout } from "../picture-layout.js";
import type { Shown } from "../protocol.js";
import { HeatMap, Picture, type Plane, Table } from "./tensor.js";

const MOST_IN_A_TABLE = 64;
const SMALLEST_PICTURE = 16;

type Form = "Table" | "Heat map" | "Picture";

function planeOf(tensor: Tensor, index: number): Plane {
  const [rows, columns] = [tensor.shape.at(-2) ?? 1, tensor.shape.at(-1)!];
  return { tensor, rows, columns, start: index * rows * columns };
}

function TensorPart({ label, type, tensor }: Shown & { readonly tensor: Tensor }): JSX.Element {
  const layout = pictureLayout(tensor.shape);
  const picture = layout && Math.min(layout.width, layout.height) >= SMALLEST_PICTURE ? layout : undefined;
  const forms: Form[] = picture ? ["Table", "Heat map", "Picture"] : ["Table", "Heat map"];
  const [chosen, choose] = useState<Form>();
  const [slice, setSlice] = useState(0);
  const natural = picture?.channels === 3 ? "Picture" : tensor.data.length > MOST_IN_A_TABLE ? "Heat map" : "Table";
  const form = chosen && forms.includes(chosen) ? chosen : natural;
  // Trailing axes of extent 1, as a classifier leaves, would make planes of one element.
  const shape = tensor.shape.slice(0, Math.max(tensor.shape.length > 2 ? 0 : tensor.shape.length, tensor.shape.findLastIndex((extent) => extent > 1) + 1) || 1);
  const slices = shape.slice(0, -2).reduce((count, extent) => count * extent, 1);
  const plane = planeOf({ ...tensor, shape }, Math.min(slice, slices - 1));
  return (
    <figure class="part">
      <figcaption>
        <span class="name">{label}</span>
        <span class="type">{type}</span>
        <select aria-label={`Show ${label} as`} value={form} onChange={({ currentTarget }) => choose(currentTarget.value as Form)}>
          {forms.map((each) => <option key={each}>{each}</option>)}
        </select>
      </figcaption>
      {form === "Picture" ? <Picture tensor={tensor} layout={picture!} label={label} /> : form === "Table" ? <Table plane={plane} /> : <HeatMap plane={plane} label={label} />}
      {form !== "Picture" && slices > 1 && (
        <label class="slice">
          <input type="range" min={0} max={slices - 1} value={slice} onInput={({ currentTarget }) => setSlice(currentTarget.valueAsNumber)} />
          slice {Math.min(slice, slices - 1) + 1} of {slices}
        </label>
      )}
    </figure>
  );
}

export function Parts({ parts }: { readonly parts: readonly Shown[] }): JSX.Element {
  return (
    <div class="parts">
      {parts.map((part) =>
        "tensor" in part ? (
          <TensorPart key={part.label} {...part} />
        ) : (
          <figure class="part" key={part.label}>
            <figcaption>
              <span class="name">{part.label}</span>
              <span class="type">{part.type}</span>
            </figcaption>
            <pre>{part.text}</pre>
          </figure>
        ),
      )}
    </div>
  );
}
