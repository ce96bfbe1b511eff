import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { reloadViews } from "../data/api.ts";
import { Button } from "./button.tsx";

interface PageProps {
  title: string;
  /** The folder that the page shows; without one, it is about the whole hub. */
  within?: string;
  action?: ComponentChildren;
  children: ComponentChildren;
}

export function Page({ title, within = "Hub", action, children }: PageProps): VNode {
  useEffect(() => {
    document.title = `${title} · ${within} · uip`;
  }, [title, within]);
  return (
    <>
      <div class="page-head">
        <span class="crumb">{within}</span>
        <h1>{title}</h1>
        <Button kind="quiet" icon="refresh" label="Reload" onClick={reloadViews} />
        <div class="page-action">{action}</div>
      </div>
      {children}
    </>
  );
}
