import type { VNode } from "preact";
import { linkTo, type View } from "../data/view.ts";

interface TabsProps {
  label: string;
  /** Titles by id. */
  tabs: [string, string][];
  current: string;
  viewOf(id: string): View;
  shape?: "tabs" | "segments";
}

/** Links, since each tab is a view with an address of its own. */
export function Tabs({ label, tabs, current, viewOf, shape = "tabs" }: TabsProps): VNode {
  return (
    <nav class={shape} aria-label={label}>
      {tabs.map(([id, title]) => (
        <a key={id} href={linkTo(viewOf(id))} aria-current={id === current}>
          {title}
        </a>
      ))}
    </nav>
  );
}
