import type { VNode } from "preact";
import { gatewayRoutes, type ToolDifference } from "../../api/routes/gateway.ts";
import type { Server } from "../../api/server.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { reloadViews, send } from "../data/api.ts";
import { useRoute } from "../data/use-load.ts";
import { at, refreshTools } from "../servers/actions.ts";
import { Button } from "../ui/button.tsx";
import { counted } from "../ui/format.ts";
import { Empty, Notice, WhenLoaded } from "../ui/states.tsx";
import { Difference } from "./difference.tsx";

export function ChangesTab({ server }: { server: Server }): VNode {
  const accept = async (seen: ToolDifference[]): Promise<void> => {
    if (JSON.stringify(await send(gatewayRoutes.diff, at(server))) === JSON.stringify(seen))
      return refreshTools(server);
    reloadViews();
    throw new Failure("stale", "The tools have changed again.", { instructions: "Look them over once more." });
  };
  return (
    <WhenLoaded loaded={useRoute(gatewayRoutes.diff, at(server))}>
      {(differences) =>
        differences.length === 0 ? (
          <Empty icon="check" title="No changes" hint="The server's tools are the same as the stored ones." />
        ) : (
          <div class="sheet-body">
            <Notice tone="warn">
              <strong>The server has changed {counted(differences.length, "tool")}.</strong>
              <p>
                {server.pinTools
                  ? "What differs is hidden from clients until you accept it."
                  : "It is not pinned, so clients see the changes already."}
              </p>
              <Button icon="check" onClick={() => accept(differences)}>
                Accept changes
              </Button>
            </Notice>
            {differences.map((difference, index) => (
              <Difference key={difference.name} difference={difference} startsOpen={index < 10} />
            ))}
          </div>
        )
      }
    </WhenLoaded>
  );
}
