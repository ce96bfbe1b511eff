import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { gatewayRoutes, type ToolDifference } from "../../api/routes/gateway.ts";
import type { Server } from "../../api/server.ts";
import { syncsToolsItself, typeOf } from "../../api/server-types/index.ts";
import { useRoute } from "../data/use-load.ts";
import { refreshTools, serverInput } from "../servers/actions.ts";
import { Button } from "../ui/button.tsx";
import { counted, indented, spellInvisibles } from "../ui/format.ts";
import { Status } from "../ui/labels.tsx";
import { Empty, Notice, WhenLoaded } from "../ui/states.tsx";
import { diffLines, folded } from "./line-diff.ts";

export function ChangesTab({ server }: { server: Server }): VNode {
  return (
    <WhenLoaded
      loaded={useRoute(gatewayRoutes.review, serverInput(server))}
      waiting={`Asking ${server.name} for its tools…`}
    >
      {({ differences, digest }) =>
        differences.length === 0 ? (
          <Empty icon="check" title="No changes" hint="The server's tools are the same as the stored ones." />
        ) : (
          <div class="sheet-body">
            <Notice tone="warn">
              <strong>The server has changed {counted(differences.length, "tool")}.</strong>
              <p>{effectOn(server)}</p>
              {!syncsToolsItself(server) && (
                <Button icon="check" onClick={() => refreshTools(server, digest)}>
                  Accept changes
                </Button>
              )}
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

function effectOn(server: Server): string {
  if (syncsToolsItself(server))
    return "It is not pinned, so clients see the changes already, and the stored tools follow.";
  return typeOf(server).name === "swagger"
    ? "Clients keep the stored tools until you accept the new document."
    : "What differs is hidden from clients until you accept it.";
}

const tones = { added: "good", removed: "bad", changed: "warn" } as const;
const elements = { same: "span", added: "ins", removed: "del" } as const;

// Laying out a huge definition at once would freeze the page, so it is shown in parts, with very long lines split.
const linesAtOnce = 500;
const linePiece = /.{1,2000}/gsu;

function Difference({ difference, startsOpen }: { difference: ToolDifference; startsOpen: boolean }): VNode {
  const [isOpen, setOpen] = useState(startsOpen);
  const { name, change } = difference;
  return (
    <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <code>{name}</code> <Status tone={tones[change]}>{change}</Status>
      </summary>
      {isOpen && <Lines difference={difference} />}
    </details>
  );
}

function Lines({ difference: { stored, live } }: { difference: ToolDifference }): VNode {
  const [isWhole, setWhole] = useState(false);
  const [limit, setLimit] = useState(linesAtOnce);
  const lines = useMemo(() => diffLines(linesOf(stored), linesOf(live)), [stored, live]);
  const rows = useMemo(() => (isWhole ? lines : folded(lines)), [lines, isWhole]);
  return (
    <pre class="diff">
      {rows.slice(0, limit).map((line, index) => {
        if (typeof line === "number") {
          return (
            <button key={index} type="button" onClick={() => setWhole(true)}>
              Show {counted(line, "unchanged line")}
            </button>
          );
        }
        const Line = elements[line.change];
        return <Line key={index}>{line.text}</Line>;
      })}
      {rows.length > limit && (
        <button type="button" onClick={() => setLimit(limit + linesAtOnce)}>
          Show more of the {counted(rows.length - limit, "remaining line")}
        </button>
      )}
    </pre>
  );
}

function linesOf(definition: object | undefined): string[] {
  const text = definition ? spellInvisibles(indented(definition)) : "";
  return text.split("\n").flatMap((line) => line.match(linePiece) ?? []);
}
