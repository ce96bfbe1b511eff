import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { toolRoutes } from "../../api/routes/tools.ts";
import type { Server } from "../../api/server.ts";
import type { Tool } from "../../api/tool.ts";
import { send } from "../data/api.ts";
import { serverInput } from "../servers/actions.ts";
import type { Column } from "../ui/table.tsx";
import { toastFailure } from "../ui/toasts.ts";

/** What an editor can switch on each tool. */
export function switchColumns(server: Server): Column<Tool>[] {
  const input = serverInput(server);
  return [
    {
      title: "Read-only",
      width: "6.5em",
      kind: "titled",
      cell: ({ mcpName, readOnly = false }) => (
        <Switch
          label={`${mcpName} is read-only`}
          isOn={readOnly}
          save={(isOn) => send(toolRoutes.markReadOnly, { ...input, body: { [isOn ? "yes" : "no"]: [mcpName] } })}
        />
      ),
    },
    {
      title: "Enabled",
      width: "6.5em",
      kind: "titled",
      cell: ({ mcpName, enabled = true }) => (
        <Switch
          label={`${mcpName} is enabled`}
          isOn={enabled}
          save={(isOn) => send(toolRoutes.switch, { ...input, body: { [isOn ? "enable" : "disable"]: [mcpName] } })}
        />
      ),
    },
  ];
}

/** Moves at once, and moves back if saving fails. */
function Switch({ label, isOn, save }: { label: string; isOn: boolean; save(isOn: boolean): Promise<unknown> }): VNode {
  const [shown, setShown] = useState(isOn);
  useLayoutEffect(() => setShown(isOn), [isOn]);
  const toggle = (): void => {
    setShown(!shown);
    save(!shown).catch((error) => {
      setShown(shown);
      toastFailure(error);
    });
  };
  return <input type="checkbox" class="switch" aria-label={label} checked={shown} onChange={toggle} />;
}
