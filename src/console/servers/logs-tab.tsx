import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { childRoutes, type LogLine, type RunningChild } from "../../api/routes/children.ts";
import type { Server } from "../../api/server.ts";
import { send } from "../data/api.ts";
import { useLive } from "../data/use-load.ts";
import { Button } from "../ui/button.tsx";
import { CopyButton } from "../ui/code.tsx";
import { confirm } from "../ui/confirm.tsx";
import { clock, counted, fromNow } from "../ui/format.ts";
import { FailureNotice, WhenLoaded } from "../ui/states.tsx";
import { restartServer, serverInput } from "./actions.ts";

const shownLines = 2000;

export function LogsTab({ server }: { server: Server }): VNode {
  const children = useLive(`children ${server.id}`, 2000, () =>
    send(childRoutes.list, { folderKey: server.folderKey, query: { server: server.slug } }),
  );
  const log = useLive<{ items: LogLine[]; cursor: number }>(`log ${server.id}`, 1000, async (known) => {
    const { items, cursor } = await send(childRoutes.logs, { ...serverInput(server), query: { after: known?.cursor } });
    return known && items.length === 0
      ? known
      : { items: [...(known?.items ?? []), ...items].slice(-shownLines), cursor };
  });
  return (
    <div class="sheet-body">
      <h3>Running children</h3>
      <WhenLoaded loaded={children}>{(running) => <Children server={server} running={running} />}</WhenLoaded>
      <h3>Log</h3>
      {log.value && log.failure && <FailureNotice failure={log.failure} />}
      <WhenLoaded loaded={log}>
        {({ items }) =>
          items.length > 0 ? (
            <Lines lines={items} />
          ) : (
            <p class="muted">Nothing yet. Starts, exits and stderr appear here as they happen.</p>
          )
        }
      </WhenLoaded>
    </div>
  );
}

function Children({ server, running }: { server: Server; running: RunningChild[] }): VNode {
  if (running.length === 0) return <p class="muted">None. The next call starts one.</p>;
  const inFlight = running.reduce((sum, child) => sum + child.callsInFlight, 0);
  const restartNow = async (): Promise<void> => {
    const consequence = `${counted(inFlight, "call")} under way will fail.`;
    if (await confirm({ title: `Restart ${server.name} now?`, consequence, verb: "Restart now" })) {
      await restartServer(server, { force: true });
    }
  };
  return (
    <>
      <ul class="children" aria-label="Running children">
        {running.map((child) => (
          <li key={`${child.replica} ${child.pid} ${child.startedAt}`}>
            <strong>{child.user ?? "Shared"}</strong> <span class="muted">{factsOf(child).join(" · ")}</span>
          </li>
        ))}
      </ul>
      {inFlight > 0 && (
        <div>
          <Button onClick={restartNow}>Restart without waiting</Button>
        </div>
      )}
    </>
  );
}

function factsOf({ state, pid, replica, startedAt, memoryBytes, calls, callsInFlight }: RunningChild): string[] {
  return [
    state !== "running" && state,
    pid && `pid ${pid}`,
    replica && `replica ${replica}`,
    `started ${fromNow(startedAt)}`,
    memoryBytes && `${Math.round(memoryBytes / 2 ** 20)} MiB`,
    counted(calls, "call"),
    callsInFlight && `${callsInFlight} under way`,
  ].filter((fact) => typeof fact === "string");
}

/** Stays at the end as lines come, unless the reader has scrolled up. */
function Lines({ lines }: { lines: LogLine[] }): VNode {
  const box = useRef<HTMLPreElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => void (isAtEnd.current && box.current?.scrollTo(0, box.current.scrollHeight)), [lines]);
  const sourceOf = ({ at, user, pid }: LogLine): string =>
    [clock.format(new Date(at)), user, pid && `[${pid}]`].filter(Boolean).join(" ");
  return (
    <div class="code live-log">
      <pre
        ref={box}
        role="log"
        aria-label="Log"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
        tabIndex={0}
        onScroll={({ currentTarget: { scrollTop, clientHeight, scrollHeight } }) => {
          isAtEnd.current = scrollTop + clientHeight >= scrollHeight - 8;
        }}
      >
        {lines.map((line, index) => (
          <div key={index}>
            <span class="muted">{sourceOf(line)}</span> {line.kind === "stderr" ? line.text : <b>{line.text}</b>}
          </div>
        ))}
      </pre>
      <CopyButton text={lines.map((line) => `${sourceOf(line)} ${line.text}`).join("\n")} label="Copy log" />
    </div>
  );
}
