import type { FunctionComponent, VNode } from "preact";
import { variableSyntax } from "../../api/pairs.ts";
import type { Server } from "../../api/server.ts";
import type { ServerType } from "../../api/server-types/server-type.ts";
import { ConnectionField } from "../connections/connection-field.tsx";
import { LinesField, SwitchField, TextField } from "../forms/inputs.tsx";
import { PairsField } from "../forms/pairs-field.tsx";
import { HeadersField, RelayField } from "../forms/shared-fields.tsx";
import { AllToolsField, SelectedToolsField, ServiceField } from "./platform-fields.tsx";
import { PickedToolsField, ProcessField } from "./process-fields.tsx";
import { DocumentField, FiltersField } from "./swagger-fields.tsx";

/** Controls by payload field, in the order shown. A type's form shows those that its schema has. */
type Controls = Record<string, FunctionComponent<{ server?: Server }>>;

export const typeFields: Controls = {
  uri: () => <TextField name="uri" label="Remote URL" kind="code" placeholder="https://example.com/mcp" isRequired />,
  swaggerUrl: () => (
    <TextField name="swaggerUrl" label="Document URL" kind="code" placeholder="https://example.com/openapi.json" />
  ),
  swaggerContent: DocumentField,
  baseUrl: () => <TextField name="baseUrl" label="Base URL" kind="code" hint="By default, the one in the document." />,
  filters: FiltersField,
  headers: HeadersField,
  connectionId: () => <ConnectionField protocol="mcp" urlField="uri" />,
  command: () => <TextField name="command" label="Command" kind="code" placeholder="npx" isRequired />,
  arguments: () => (
    <TextField
      name="arguments"
      label="Arguments"
      kind="code"
      rows={1}
      placeholder="-y @modelcontextprotocol/server-everything"
      hint="Separated by spaces. Put quotes around one that holds a space."
    />
  ),
  environmentVariables: () => (
    <PairsField name="environmentVariables" label="Environment variables" syntax={variableSyntax} />
  ),
  processKey: ProcessField,
  tools: PickedToolsField,
  serviceName: ServiceField,
  useAllTools: AllToolsField,
  selectedToolNames: SelectedToolsField,
};

export const advancedFields: Controls = {
  cwd: () => <TextField name="cwd" label="Working directory" kind="code" hint="By default, a folder of its own." />,
  allowRead: () => (
    <LinesField
      name="allowRead"
      label="May read"
      hint="One path a line. With any here or below, the rest of the disk is closed to it."
    />
  ),
  allowWrite: () => <LinesField name="allowWrite" label="May change" hint="One path a line." />,
  noNetwork: () => <SwitchField name="noNetwork" label="No network" />,
  unconfined: () => (
    <SwitchField
      name="unconfined"
      label="Unconfined"
      hint="It can then read the hub's key and database, and act as an admin."
    />
  ),
  useRelay: RelayField,
};

interface TypeFieldsProps {
  from: Controls;
  /** A server type, or anything else with a payload of such fields. */
  type: Pick<ServerType, "fields">;
  server?: Server;
}

export function TypeFields({ from, type, server }: TypeFieldsProps): VNode {
  const controls = Object.entries(from).filter(([name]) => name in type.fields);
  return (
    <>
      {controls.map(([name, Control]) => (
        <Control key={name} server={server} />
      ))}
    </>
  );
}
