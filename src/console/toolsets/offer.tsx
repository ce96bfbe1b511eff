import type { VNode } from "preact";
import type { Offer } from "../../api/toolset.ts";
import { ClientSetup } from "../servers/connect-tab.tsx";
import { Code } from "../ui/code.tsx";
import { counted } from "../ui/format.ts";
import { Notice } from "../ui/states.tsx";

export function roughTokens(estimate: number): string {
  return estimate.toLocaleString(undefined, { maximumSignificantDigits: 2 });
}

export function describeOffer(offer: Pick<Offer, "servedAs" | "toolCount" | "tokenEstimate">): string {
  const tools = counted(offer.toolCount, "tool");
  const what = offer.servedAs === "search" ? `3 tools, to search and call ${tools}` : tools;
  return `A client gets ${what}: about ${roughTokens(offer.tokenEstimate)} tokens.`;
}

/** What a toolset's or, with no slug, a folder's URL serves, and how to use it. */
export function OfferDetails({ offer, folderKey, slug }: { offer: Offer; folderKey: string; slug?: string }): VNode {
  return (
    <>
      <p>{describeOffer(offer)}</p>
      {offer.emptyServers.length > 0 && (
        <Notice tone="warn">
          <strong>No tools are stored yet for {offer.emptyServers.join(", ")}.</strong>
          <p>They appear here once an editor has refreshed them.</p>
        </Notice>
      )}
      <Code text={offer.mcpUrl} what="URL" />
      <ClientSetup served={{ mcpUrl: offer.mcpUrl, folderKey, slug: slug ?? "hub", isFolder: !slug }} />
    </>
  );
}
