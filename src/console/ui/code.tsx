import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Button } from "./button.tsx";

export function CopyButton({ text, label }: { text: string; label: string }): VNode {
  const [isCopied, setCopied] = useState(false);
  const copy = async (): Promise<void> => {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  };
  return <Button kind="quiet" icon={isCopied ? "check" : "copy"} label={isCopied ? "Copied" : label} onClick={copy} />;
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
