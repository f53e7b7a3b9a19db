import type { JSX } from "preact";
import { printSize } from "residua/formats";
import type { Model } from "../protocol.js";
import { checked } from "../state/session.js";

export function ModelCard({ model: { file } }: { readonly model: Model }): JSX.Element {
  const ports = (role: string, list: readonly { name: string; type: string }[] = []) =>
    list.map(({ name, type }) => (
      <tr key={`${role} ${name}`}>
        <th scope="row">{role}</th>
        <td>
          {name}
          <div class="type">{type}</div>
        </td>
      </tr>
    ));
  return (
    <section class="model" aria-label="Model">
      <h2>{file.name}</h2>
      <p class="hint">{printSize(file.size)}. It is compiled and run here, and never leaves this page.</p>
      <table>
        <tbody>
          {ports("input", checked.value?.params)}
          {ports("output", checked.value?.outputs)}
        </tbody>
      </table>
    </section>
  );
}
