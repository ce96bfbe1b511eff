import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { type AuditRow, auditRoutes } from "../../api/routes/audit.ts";
import { send } from "../data/api.ts";
import { useLoad } from "../data/use-load.ts";
import { linkToPage, useView } from "../data/view.ts";
import { useWorkspace } from "../data/workspace.ts";
import type { Option } from "../forms/inputs.tsx";
import { Time } from "../ui/labels.tsx";
import { ChoiceFilter, firstRows, LogFooter, NameFilter } from "../ui/log.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, FailureNotice, WhenLoaded } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";

/** By the number of days. */
const periods: Option[] = [
  ["", "Past year"],
  ["30", "Past 30 days"],
  ["7", "Past 7 days"],
  ["1", "Past 24 hours"],
];

const columns: Column<AuditRow>[] = [
  { title: "Time", width: "13em", cell: ({ at }) => <Time at={at} isExact /> },
  {
    title: "User",
    kind: "titled",
    cell: ({ user, token }) => (
      <>
        {user ?? <span class="muted">none</span>} <small>{token}</small>
      </>
    ),
  },
  { title: "Action", cell: ({ action }) => <code>{action}</code> },
  {
    title: "Target",
    cell: ({ target, folderPath }) => (
      <>
        {target} <small>{folderPath}</small>
      </>
    ),
  },
  {
    title: "Details",
    width: "28%",
    cell: ({ fields, detail }) => <span class="muted">{[fields.join(", "), detail].filter(Boolean).join(": ")}</span>,
  },
];

export function AuditPage(): VNode {
  const { user, action, target, days, within: folderKey } = useView();
  const [limit, setLimit] = useState(firstRows);
  const loaded = useLoad(
    "audit",
    async () => {
      const isKnown = days && periods.some(([value]) => value === days);
      const since = isKnown ? new Date(Date.now() - Number(days) * 86_400_000).toISOString() : undefined;
      const list = await send(auditRoutes.list, {
        folderKey,
        query: { user, action, target, match: "part", since, limit },
      });
      return { ...list, isCapped: list.items.length < limit };
    },
    JSON.stringify([user, action, target, days, folderKey, limit]),
  );
  return (
    <Page title="Audit">
      <WhenLoaded loaded={loaded}>
        {({ items, hasMore, isCapped }) => (
          <div class="listing">
            {loaded.failure && <FailureNotice failure={loaded.failure} />}
            <Filters />
            {items.length > 0 ? (
              <Table label="events" rows={items} columns={columns} keyOf={(_, index) => index} />
            ) : (
              <Empty icon="search" title="No event matches">
                <a class="button" href={linkToPage("audit")}>
                  Clear filters
                </a>
              </Empty>
            )}
            <LogFooter count={items.length} noun="event" hasMore={hasMore} isCapped={isCapped} onLimit={setLimit} />
          </div>
        )}
      </WhenLoaded>
    </Page>
  );
}

function Filters(): VNode {
  const folders = useWorkspace().folders.map(({ Key, FullyQualifiedName }): Option => [Key, FullyQualifiedName]);
  return (
    <div class="toolbar filters">
      <NameFilter name="user" />
      <NameFilter name="action" />
      <NameFilter name="target" />
      <ChoiceFilter name="within" label="In folder" options={[["", "Whole hub"], ...folders]} />
      <ChoiceFilter name="days" label="Period" options={periods} />
    </div>
  );
}
