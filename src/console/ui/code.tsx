import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Button } from "./button.tsx";

export function CopyButton({ text, label, onCopy }: { text: string; label: string; onCopy?(): void }): VNode {
  const [isCopied, setCopied] = useState(false);
  const copy = async (): Promise<void> => {
    await writeToClipboard(text);
    onCopy?.();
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

interface CodeProps {
  text: string;
  /** Completes "Copy …". */
  what: string;
  /** Opens at its last line, which is where a program says why it stopped. */
  isLog?: boolean;
  /** Its copy button takes the focus when its modal opens. */
  isFirst?: boolean;
  onCopy?(): void;
}

/** Text to read exactly or to copy. */
export function Code({ text, what, isLog, isFirst, onCopy }: CodeProps): VNode {
  const box = useRef<HTMLPreElement>(null);
  // After layout, since a dialog has no size until it has opened.
  useEffect(() => void (isLog && box.current?.scrollTo(0, box.current.scrollHeight)), [text]);
  return (
    <div class={isLog ? "code log" : "code"} data-first={isFirst}>
      <pre ref={box} tabIndex={isLog ? 0 : undefined} onCopy={onCopy}>
        {isLog ? text.slice(-maxShown) : text.slice(0, maxShown)}
        {text.length > maxShown && <em>{"\n"}…this is only a part. Copy it to get the whole.</em>}
      </pre>
      <CopyButton text={text} label={`Copy ${what}`} onCopy={onCopy} />
    </div>
  );
}
