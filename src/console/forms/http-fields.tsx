import type { VNode } from "preact";
import { headerSyntax } from "../../api/pairs.ts";
import { SwitchField } from "./inputs.tsx";
import { PairsField } from "./pairs-field.tsx";

export function HeadersField(): VNode {
  return <PairsField name="headers" label="Headers" syntax={headerSyntax} />;
}

export function RelayField(): VNode {
  return (
    <SwitchField name="useRelay" label="Use a relay" hint="Send requests from a machine that runs 'uip hub relay'." />
  );
}
