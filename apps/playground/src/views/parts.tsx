import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Tensor } from "residua";
import { pictureLayout } from "../picture-layout.js";
import type { Shown } from "../protocol.js";
import { HeatMap, Picture, Table } from "./tensor.js";

const MOST_IN_A_TABLE = 64;
const SMALLEST_PICTURE = 16;
const SMALLEST_PLANE = 32;

type Form = "Table" | "Heat map" | "Picture";

/** The last two axes, unless they are as small as a filter's: then all after the first long axis make one row. */
function planeShape({ shape, data }: Tensor): [rows: number, columns: number] {
  const [rows = 1, columns = 1] = [1, ...shape].slice(-2);
  if (shape.length <= 2 || rows * columns >= SMALLEST_PLANE) return [rows, columns];
  const first = shape.find((extent) => extent > 1) ?? 1;
  return first === data.length ? [1, first] : [first, data.length / first];
}

function TensorPart({ label, type, tensor }: Shown & { readonly tensor: Tensor }): JSX.Element {
  const layout = pictureLayout(tensor.shape);
  const picture = layout && Math.min(layout.width, layout.height) >= SMALLEST_PICTURE ? layout : undefined;
  const forms: Form[] = picture ? ["Table", "Heat map", "Picture"] : ["Table", "Heat map"];
  const [chosen, choose] = useState<Form>();
  const [slice, setSlice] = useState(0);
  const natural = picture?.channels === 3 ? "Picture" : tensor.data.length > MOST_IN_A_TABLE ? "Heat map" : "Table";
  const form = chosen && forms.includes(chosen) ? chosen : natural;
  const [rows, columns] = planeShape(tensor);
  const slices = tensor.data.length / (rows * columns);
  const plane = { tensor, rows, columns, start: Math.min(slice, slices - 1) * rows * columns };
  return (
    <figure class="part">
      <figcaption>
        <span class="name">{label}</span>
        <span class="type">{type}</span>
        <select
          aria-label={`Show ${label} as`}
          value={form}
          onChange={({ currentTarget }) => choose(currentTarget.value as Form)}
        >
          {forms.map((each) => (
            <option key={each}>{each}</option>
          ))}
        </select>
      </figcaption>
      {form === "Picture" ? (
        <Picture tensor={tensor} layout={picture!} label={label} />
      ) : form === "Table" ? (
        <Table plane={plane} />
      ) : (
        <HeatMap plane={plane} label={label} />
      )}
      {form !== "Picture" && slices > 1 && (
        <label class="slice">
          <input
            type="range"
            min={0}
            max={slices - 1}
            value={slice}
            onInput={({ currentTarget }) => setSlice(currentTarget.valueAsNumber)}
          />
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
