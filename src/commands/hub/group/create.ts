import { groupRoutes } from "../../../api/routes/groups.ts";
import { defineCommand } from "../../../cli/command.ts";
import { connect } from "../../scope/connect.ts";

export default defineCommand({
  meta: {
    description: "Create a group, with no role yet",
    details: "With single sign-on, whoever the provider puts in a group of exactly this name is a member.",
  },
  effect: "writes",
  code: "HubGroupCreate",
  args: {
    name: { type: "positional", required: true, description: "The group's name" },
    claim: {
      type: "string",
      valueHint: "value",
      description: "What the provider calls it, such as an id or a path (default: the name)",
    },
  },
  examples: ["uip hub group create devs", "uip hub group create platform --claim /engineering/platform"],
  async run(invocation) {
    const { name, claim } = invocation.args;
    return {
      data: await (await connect(invocation)).send(groupRoutes.create, { body: { name, claim } }),
      instructions: "Give it a role with 'uip hub group grant', and members with 'uip hub group add'.",
    };
  },
});
