import type { VNode } from "preact";
import { removalRoutes } from "../../api/routes/removals.ts";
import { type Token, tokenRoutes } from "../../api/routes/users.ts";
import { Expiry } from "../admin/tokens-page.tsx";
import { send } from "../data/api.ts";
import { useRoute } from "../data/use-load.ts";
import { Time } from "../ui/labels.tsx";
import { Listing } from "../ui/listing.tsx";
import { Page } from "../ui/page.tsx";
import { RemoveButton } from "../ui/removal.tsx";
import { Empty } from "../ui/states.tsx";
import type { Column } from "../ui/table.tsx";

const columns: Column<Token>[] = [
  {
    title: "Name",
    cell: ({ name, client }) => (
      <>
        <strong>{name}</strong> <small>{client?.redirectUri}</small>
      </>
    ),
  },
  { title: "May use", width: "22%", kind: "titled", cell: ({ goodFor }) => goodFor },
  { title: "User", width: "14%", kind: "titled", cell: ({ user }) => user },
  { title: "Signed in", width: "9em", kind: "minor", cell: ({ createdAt }) => <Time at={createdAt} /> },
  { title: "Expires", width: "8.5em", kind: "titled", cell: (grant) => <Expiry {...grant} /> },
  { title: "Actions", width: "4.5em", kind: "actions", cell: (grant) => <Revoke {...grant} /> },
];

/** The MCP clients that have signed in through the browser. */
export function ClientsPage(): VNode {
  const { value, failure } = useRoute(tokenRoutes.list, {});
  const hint = "Give an MCP client a server's URL, and it signs in through the browser. It needs no token.";
  return (
    <Page title="Clients">
      <Listing
        noun="client"
        loaded={{ value: value?.filter(({ client }) => client), failure }}
        columns={columns}
        keyOf={({ user, name }) => `${user}/${name}`}
        textOf={({ name, user, goodFor, client }) => [name, user, goodFor, client?.redirectUri]}
        empty={<Empty icon="laptop" title="No client has signed in" hint={hint} />}
      />
    </Page>
  );
}

function Revoke({ name, user }: Token): VNode {
  const target = { params: { name }, query: { user } };
  return (
    <RemoveButton
      name={name}
      owner={user}
      consequence="The client is cut off at once, until it is allowed again."
      preview={() => send(removalRoutes.token, target)}
      remove={() => send(tokenRoutes.revoke, target)}
    />
  );
}
