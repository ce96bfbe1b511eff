import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Button } from "./button.tsx";

export function CopyButton({ text, label }: { text: string; label: string }): VNode {
  const [isCopied, setCopied] = useState(false);
  const copy = async (): Promise<void> => {
    await writeToClipboard(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  };
  return <Button kind="quiet" icon={isCopied ? "check" : "copy"} label={isCopied ? "Copied" : label} onClick={copy} />;
}

async function writeToClipboard(text: string): Promise<void> {
  if (isSecureContext) return navigator.clipboard.writeText(text);
  // A hub on plain HTTP, on another machine, gets no clipboard API.
  const supply = (event: ClipboardEvent): void => {
    event.preventDefault();
    event.clipboardData?.setData("text/plain", text);
  };
  addEventListener("copy", supply);
  const isCopied = document.execCommand("copy");
  removeEventListener("copy", supply);
  if (!isCopied) throw new Error("The browser did not allow copying. Select the text instead.");
}

/** Laying out megabytes of text would freeze the page. */
const maxShown = 100_000;

/** Text to read exactly or to copy. `what` completes "Copy …". */
export function Code({ text, what }: { text: string; what: string }): VNode {
  return (
    <div class="code">
      <pre>
        {text.slice(0, maxShown)}
        {text.length > maxShown && <em>{"\n"}…cut here. Copy it to get the whole.</em>}
      </pre>
      <CopyButton text={text} label={`Copy ${what}`} />
    </div>
  );
}
