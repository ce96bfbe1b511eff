import type { approvalRoutes, ruleRoutes } from "../../../api/routes/rules.ts";
import { coversTool } from "../../../api/rule.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { readCaller } from "../../access/caller.ts";
import { findUser } from "../../access/users.ts";
import { answerApproval, countAnswerable, listApprovals } from "../../gateway/rules/approvals.ts";
import { checkCall } from "../../gateway/rules/check.ts";
import { addRule, deleteRule } from "../../registry/rules.ts";
import { findServer } from "../../registry/servers.ts";
import { storedTools } from "../../registry/tools.ts";
import type { Handlers } from "./handler.ts";

export const rules: Handlers<typeof ruleRoutes> = {
  list: async ({ store, folder, params }) => (await findServer(store, folder().id, params.slug)).rules ?? [],

  async create({ store, caller, folder, params, body }) {
    const server = await findServer(store, folder().id, params.slug);
    const rule = await addRule(store, caller, server, body);
    const tools = await storedTools(store, server);
    if (tools.length === 0 || tools.some(({ definition }) => coversTool(rule, definition.name))) return rule;
    return { ...rule, warnings: [`'${server.slug}' has no tool that matches '${rule.tool}' now. Check its spelling.`] };
  },

  delete: async ({ store, caller, folder, params }) =>
    deleteRule(store, caller, await findServer(store, folder().id, params.slug), params.id),

  async check({ hub, store, caller, folder, params, query }) {
    const server = await findServer(store, folder().id, params.slug);
    const user = query.user
      ? await readCaller(store.db, { userId: (await findUser(store.db, query.user)).id })
      : caller;
    if (!user) throw new Failure("not_found", "The user has just been deleted.");
    return checkCall(hub, user, server, query.tool);
  },
};

export const approvals: Handlers<typeof approvalRoutes> = {
  async list({ store, caller, folders }) {
    const keys = (await folders()).map(({ id }) => id);
    return listApprovals(store, caller, keys);
  },
  count: async ({ store, caller }) => ({ count: await countAnswerable(store, caller) }),
  answer: ({ store, caller, params, body }) => answerApproval(store, caller, params.id.toLowerCase(), body),
};
