import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { type Connection, connectionRoutes, connectorKeys } from "../../api/routes/connections.ts";
import { useRoute } from "../data/use-load.ts";
import { canEdit, useWorkspace } from "../data/workspace.ts";
import type { PairRow } from "../forms/draft.ts";
import { useValue } from "../forms/form.ts";
import { type Option, SelectField } from "../forms/inputs.tsx";
import { Button } from "../ui/button.tsx";
import type { Protocol } from "./new-connection.tsx";
import { NewConnection } from "./new-connection.tsx";

interface ConnectionFieldProps {
  protocol: Protocol;
  /** Where the form holds the URL. */
  urlField: string;
  /** See `NewConnection`. */
  savedAgent?: string;
}

/** The default connection of a server or agent. */
export function ConnectionField({ protocol, urlField, savedAgent }: ConnectionFieldProps): VNode {
  const { folders } = useWorkspace();
  const [chosen, choose] = useValue<string>("connectionId");
  const [url] = useValue<string>(urlField);
  const [useRelay] = useValue<boolean>("useRelay");
  const [headers = []] = useValue<PairRow[]>("headers");
  const [isAdding, setAdding] = useState(false);
  const { value: connections = [] } = useRoute(connectionRoutes.list, {});

  const isAttachable = ({ connector, folder, isPersonal }: Connection): boolean =>
    connector?.key === connectorKeys[protocol] &&
    !isPersonal &&
    canEdit(folders.find(({ Key }) => Key === folder?.key));
  const options = connections.filter(isAttachable).map(optionFor);
  if (chosen && !options.some(([id]) => id === chosen)) options.push([chosen, "The attached connection"]);

  const overrides = chosen && headers.some(([name]) => name.trim().toLowerCase() === "authorization");
  const hint = overrides ? (
    <span class="warn">The connection supplies Authorization, so the Authorization header above is ignored.</span>
  ) : (
    "For OAuth. Leave it empty if no sign-in is needed, or if the headers carry the credentials."
  );
  const added = (made?: Connection): void => {
    setAdding(false);
    if (made) choose(made.id);
  };
  return (
    <>
      <SelectField name="connectionId" label="Connection" options={[["", "None"], ...options]} hint={hint}>
        {chosen && <Button kind="quiet" icon="close" label="Clear connection" onClick={() => choose("")} />}
        <Button kind="quiet" icon="add" onClick={() => setAdding(true)}>
          Add connection
        </Button>
      </SelectField>
      {isAdding && <NewConnection {...{ protocol, url, useRelay, savedAgent }} onClose={added} />}
    </>
  );
}

function optionFor({ id, name, apiBaseUri, state }: Connection): Option {
  return [id, [name, apiBaseUri, state !== "Enabled" && state].filter(Boolean).join(" · ")];
}
