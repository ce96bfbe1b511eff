import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { removalRoutes } from "../../api/routes/removals.ts";
import { type Token, tokenRoutes } from "../../api/routes/users.ts";
import { send } from "../data/api.ts";
import { useRoute } from "../data/use-load.ts";
import { Button } from "../ui/button.tsx";
import { confirm } from "../ui/confirm.tsx";
import { Status, Tag, Time } from "../ui/labels.tsx";
import { ListPage } from "../ui/list-page.tsx";
import { RemoveButton } from "../ui/removal.tsx";
import type { Column } from "../ui/table.tsx";
import { type IssuedToken, NewToken, TokenForm } from "./token-form.tsx";

const columns: Column<Token>[] = [
  {
    title: "Name",
    cell: ({ name, isCurrent, madeWith, goodFor }) => (
      <>
        <strong>{name}</strong> {isCurrent && <Tag>This session</Tag>} {goodFor && <Tag>Only {goodFor}</Tag>}{" "}
        {madeWith && <small>made with {madeWith}</small>}
      </>
    ),
  },
  { title: "User", width: "22%", kind: "titled", cell: ({ user }) => user },
  { title: "Added", width: "11em", kind: "minor", cell: ({ createdAt }) => <Time at={createdAt} /> },
  { title: "Expires", width: "8.5em", kind: "titled", cell: (token) => <Expiry {...token} /> },
];

export function TokensPage(): VNode {
  const { value, failure } = useRoute(tokenRoutes.list, {});
  const [issued, setIssued] = useState<IssuedToken>();
  const actions: Column<Token> = {
    title: "Actions",
    width: "7em",
    kind: "actions",
    cell: (token) => <Actions token={token} onReplaced={setIssued} />,
  };
  return (
    <ListPage
      title="Tokens"
      noun="token"
      icon="key"
      about="An MCP client or the command line sends a token with every request, and gets its user's rights."
      loaded={{ value: value?.filter(({ client }) => !client), failure }}
      columns={[...columns, actions]}
      keyOf={({ user, name }) => `${user}/${name}`}
      textOf={({ name, user }) => [name, user]}
      AddForm={TokenForm}
    >
      {issued && <NewToken issued={issued} onClose={() => setIssued(undefined)} />}
    </ListPage>
  );
}

export function Expiry({ expiresAt }: Token): VNode {
  if (!expiresAt) return <>never</>;
  return Date.parse(expiresAt) > Date.now() ? <Time at={expiresAt} /> : <Status tone="bad">Expired</Status>;
}

function Actions({
  token: { name, user },
  onReplaced,
}: {
  token: Token;
  onReplaced(issued: IssuedToken): void;
}): VNode {
  const target = { params: { name }, query: { user } };
  const replace = async (): Promise<void> => {
    const consequence = `Whatever uses this token of ${user} is cut off until it has the new one. Tokens made with it stay.`;
    if (!(await confirm({ title: `Replace ${name}?`, consequence, verb: "Replace" }))) return;
    onReplaced(await send(tokenRoutes.rotate, target));
  };
  return (
    <>
      <Button kind="quiet" icon="refresh" label={`Replace ${name}`} onClick={replace} />
      <RemoveButton
        name={name}
        owner={user}
        consequence="The token is revoked. Whatever uses it is cut off at once."
        preview={() => send(removalRoutes.token, target)}
        remove={() => send(tokenRoutes.revoke, target)}
      />
    </>
  );
}
