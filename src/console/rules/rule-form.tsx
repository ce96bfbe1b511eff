import type { VNode } from "preact";
import { ruleRoutes } from "../../api/routes/rules.ts";
import { toolRoutes } from "../../api/routes/tools.ts";
import { coversTool, type NewRule, type RuleAction } from "../../api/rule.ts";
import type { Server } from "../../api/server.ts";
import { send } from "../data/api.ts";
import { useRoute } from "../data/use-load.ts";
import { useForm } from "../forms/form.ts";
import { FormModal } from "../forms/form-modal.tsx";
import { type Option, SelectField, TextField } from "../forms/inputs.tsx";
import { serverInput } from "../servers/actions.ts";
import { toast } from "../ui/toasts.ts";

const actions: Option[] = [
  ["deny", "Deny: hide the tools, and refuse their calls"],
  ["approve", "Approve: hold each call for an editor"],
  ["limit", "Limit: give each user a number of calls"],
];

const subjects: Option[] = [
  ["everyone", "Everyone, admins too"],
  ["user", "One user"],
  ["group", "One group"],
];

export function RuleForm({ server, onClose }: { server: Server; onClose(): void }): VNode {
  const names = useRoute(toolRoutes.list, serverInput(server)).value?.map(({ mcpName }) => mcpName) ?? [];
  const form = useForm({
    tool: "",
    action: "deny",
    rate: "60/m",
    subject: "everyone",
    user: "",
    group: "",
    except: "",
  });
  const { tool, action, subject } = form.values;
  const add = async (values: typeof form.values): Promise<void> => {
    const body: NewRule = {
      tool: values.tool.trim(),
      action: values.action as RuleAction,
      rate: values.action === "limit" ? values.rate.trim() : undefined,
      user: values.subject === "user" ? values.user.trim() : undefined,
      group: values.subject === "group" ? values.group.trim() : undefined,
      except: values.subject === "user" ? [] : values.except.split(",").flatMap((name) => name.trim() || []),
    };
    const { id } = await send(ruleRoutes.create, { ...serverInput(server), body });
    toast(`Added ${id}`);
    onClose();
  };
  return (
    <FormModal shape="dialog" title="Add rule" verb="Add" form={form} onSubmit={add} onClose={onClose}>
      <TextField
        name="tool"
        label="Tools"
        kind="code"
        placeholder="delete_*"
        hint={coverage(tool.trim(), names)}
        isRequired
        isFirst
      />
      <SelectField name="action" label="Action" options={actions} />
      {action === "limit" && (
        <TextField name="rate" label="Rate" kind="code" hint="Calls per s, m, h or d." isRequired />
      )}
      <SelectField name="subject" label="For" options={subjects} />
      {subject === "user" && <TextField name="user" label="User" isRequired />}
      {subject === "group" && <TextField name="group" label="Group" isRequired />}
      {subject !== "user" && (
        <TextField name="except" label="Except" hint="Users or groups, with commas between them." />
      )}
    </FormModal>
  );
}

function coverage(tool: string, names: string[]): string {
  if (!tool || names.length === 0) return "A name, in which * stands for any text.";
  const covered = names.filter((name) => coversTool({ tool }, name));
  if (covered.length === 0) return "It covers none of the server's present tools.";
  return `It covers ${covered.slice(0, 5).join(", ")}${covered.length > 5 ? ` and ${covered.length - 5} more` : ""}.`;
}
