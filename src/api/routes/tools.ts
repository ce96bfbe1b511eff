import { agentHub, defineRoutes, replyOf } from "../route.ts";
import { readOnlyMarks } from "../rule.ts";
import { newTool, type Tool, toolChange } from "../tool.ts";
import { toolSwitches } from "../tool-filter.ts";

const tools = `${agentHub}/api/servers/{slug}/tools` as const;

export const toolRoutes = defineRoutes({
  list: { method: "GET", path: tools, evidence: "inferred", access: "user", reply: replyOf<Tool[]>() },
  get: { method: "GET", path: `${tools}/{id}`, evidence: "inferred", access: "user", reply: replyOf<Tool>() },
  create: {
    method: "POST",
    path: tools,
    evidence: "inferred",
    access: "editor",
    status: 201,
    body: newTool,
    reply: replyOf<Tool>(),
  },
  update: {
    method: "PUT",
    path: `${tools}/{id}`,
    evidence: "inferred",
    access: "editor",
    body: toolChange,
    reply: replyOf<Tool>(),
  },
  switch: { method: "PATCH", path: tools, evidence: "hub", access: "editor", body: toolSwitches },
  /** Adds to the marks that are there. */
  markReadOnly: { method: "PATCH", path: `${tools}/read-only`, evidence: "hub", access: "editor", body: readOnlyMarks },
  delete: { method: "DELETE", path: `${tools}/{id}`, evidence: "inferred", access: "editor" },
});
