import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { callOutcomes, gatewayRoutes, type LoggedCall } from "../../api/routes/gateway.ts";
import { send } from "../data/api.ts";
import { useLoad } from "../data/use-load.ts";
import { linkTo, linkToPage, navigate, useView } from "../data/view.ts";
import { useFolder } from "../data/workspace.ts";
import type { Option } from "../forms/inputs.tsx";
import { clock, duration } from "../ui/format.ts";
import { ChoiceFilter, firstRows, LogFooter, NameFilter } from "../ui/log.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, FailureNotice, WhenLoaded } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { CallDetails, keyOfCall, Outcome, outcomes, TargetLink } from "./call-details.tsx";
import { Chart } from "./chart.tsx";
import { periods, startOf, timeline } from "./timeline.ts";

const columns: Column<LoggedCall>[] = [
  {
    title: "Time",
    width: "13em",
    cell: ({ at }) => <span class="muted">{clock.format(new Date(at))}</span>,
  },
  { title: "Server", cell: (call) => <TargetLink call={call} /> },
  { title: "Tool", cell: ({ tool }) => <code>{tool}</code> },
  { title: "User", kind: "titled", cell: ({ user }) => user },
  { title: "Duration", width: "7em", kind: "minor number", cell: ({ durationMs }) => duration(durationMs) },
  {
    title: "Outcome",
    width: "9.5em",
    cell: (call) => <Outcome call={call} />,
  },
];

export function CallsPage(): VNode {
  const { folderKey, folderName } = useFolder();
  const { server, tool, user, ...view } = useView();
  const [periodName, period] = Object.entries(periods).find(([name]) => name === view.period) ?? ["day", periods.day];
  const filter = { server, tool, user, outcome: callOutcomes.find((known) => known === view.outcome) };
  const [limit, setLimit] = useState(firstRows);

  const loaded = useLoad(
    "calls",
    async () => {
      const start = startOf(period, Date.now());
      const query = { ...filter, match: "part", since: new Date(start).toISOString() } as const;
      const { timeZone } = clock.resolvedOptions();
      const [busy, list] = await Promise.all([
        send(gatewayRoutes.callSummary, { folderKey, query: { ...query, bucket: period.bucket, timeZone } }),
        send(gatewayRoutes.calls, { folderKey, query: { ...query, limit } }),
      ]);
      return { period, buckets: timeline(period, start, busy), ...list, isCapped: list.items.length < limit };
    },
    JSON.stringify([filter, periodName, limit]),
  );
  const opened = view.open ? loaded.value?.items.find((call) => keyOfCall(call) === view.open) : undefined;
  const tabs = Object.entries(periods).map(([name, { title }]): [string, string] => [name, title]);
  const periodPicker = (
    <Tabs shape="segments" label="Period" tabs={tabs} current={periodName} viewOf={(name) => ({ period: name })} />
  );
  return (
    <Page title="Calls" within={folderName} action={periodPicker}>
      <WhenLoaded loaded={loaded}>
        {({ items, hasMore, isCapped, ...chart }) => (
          <div class="listing">
            {loaded.failure && <FailureNotice failure={loaded.failure} />}
            <Chart {...chart} />
            <Filters calls={items} />
            {items.length > 0 ? (
              <Table
                label="calls"
                rows={items}
                columns={columns}
                keyOf={(_, index) => index}
                linkOf={(call) => linkTo({ open: keyOfCall(call) })}
              />
            ) : (
              <NoCalls isFiltered={Object.values(filter).some(Boolean)} />
            )}
            <LogFooter count={items.length} noun="call" hasMore={hasMore} isCapped={isCapped} onLimit={setLimit} />
          </div>
        )}
      </WhenLoaded>
      {opened && <CallDetails call={opened} onClose={() => navigate({ open: undefined })} />}
    </Page>
  );
}

function NoCalls({ isFiltered }: { isFiltered: boolean }): VNode {
  const { period } = useView();
  return isFiltered ? (
    <Empty icon="search" title="No call matches">
      <a class="button" href={linkToPage("calls", { period })}>
        Clear filters
      </a>
    </Empty>
  ) : (
    <Empty
      icon="chart"
      title="No calls in this period"
      hint="Every call to a tool or an agent is logged, without its arguments or result."
    >
      <a class="button" href={linkToPage("servers")}>
        Try a tool
      </a>
    </Empty>
  );
}

function Filters({ calls }: { calls: LoggedCall[] }): VNode {
  const choices = callOutcomes.map((outcome): Option => [outcome, outcomes[outcome].title]);
  return (
    <div class="toolbar filters">
      {(["server", "tool", "user"] as const).map((name) => (
        <NameFilter key={name} name={name} suggestions={calls.map((call) => call[name])} />
      ))}
      <ChoiceFilter name="outcome" label="Outcome" options={[["", "Any outcome"], ...choices]} />
    </div>
  );
}
