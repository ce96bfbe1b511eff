import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  description: "Register, inspect and call MCP servers",
  subCommands: {},
});
