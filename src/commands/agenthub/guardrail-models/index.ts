import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  meta: { description: "See the models that an llm-as-judge guardrail can use" },
  subCommands: { list: () => import("./list.ts") },
});
