import type { VNode } from "preact";
import { useStore } from "../data/store.ts";
import { Button } from "./button.tsx";
import { Icon } from "./icon.tsx";
import { Remedy } from "./remedy.tsx";
import { dismiss, toasts } from "./toasts.ts";

export function ToastList(): VNode {
  return (
    <div class="toasts" aria-live="polite">
      {useStore(toasts).map(({ id, tone, text, failure }) => (
        <div key={id} class={`toast ${tone}`}>
          <Icon name={tone === "good" ? "check" : "warning"} />
          <div>
            <p>{text}</p>
            {failure && <Remedy failure={failure} />}
          </div>
          {tone !== "good" && <Button kind="quiet" icon="close" label="Dismiss" onClick={() => dismiss(id)} />}
        </div>
      ))}
    </div>
  );
}
