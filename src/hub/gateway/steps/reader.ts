import { Failure } from "../../../diagnostics/failure.ts";
import { isReadOnly } from "../../registry/read-only.ts";
import { currentServer } from "../../registry/servers.ts";
import { storedTools } from "../../registry/tools.ts";
import { refuse } from "./refuse.ts";
import type { ListContext, Step } from "./step.ts";

/** What a reader may send. Not a server's own methods, which may write, nor `tasks/list`, which may show others' tasks. */
const readingMethods =
  /^(initialize|ping|server\/discover|logging\/setLevel|completion\/complete|tools\/list|prompts\/(list|get)|resources\/(list|templates\/list|read|(un)?subscribe)|tasks\/(get|result|update|cancel))$/;

/** Lets a reader list and call only the tools that are read-only. */
export const reader: Step = {
  appliesTo: ({ caller, server }) => !caller.may("act", server.folderKey),

  async call(call, context, next) {
    const { tool, binding } = context;
    if (tool === undefined ? readingMethods.test(call.method) : (await readOnlyNames(context)).has(tool))
      return next(call, context);
    const { userName } = binding.caller;
    if (tool === undefined) {
      throw new Failure(
        "permission_denied",
        `${userName} is a reader, and may not send ${call.method.slice(0, 100)}.`,
        {
          instructions: "Ask an admin for the user role.",
        },
      );
    }
    const text =
      `The tool '${tool.slice(0, 200)}' was not called: ${userName} is a reader, and may call only read-only tools. ` +
      "Use a listed tool, or ask an admin for the user role. If this one only reads, an editor can mark it with " +
      `'uip agenthub mcp-tools update --mcp ${binding.server.slug} --name <tool> --read-only true'.`;
    return refuse(context, { rule: "reader", verdict: "denied" }, text);
  },

  async list(tools, context) {
    const names = await readOnlyNames(context);
    return tools.filter((tool) => names.has(tool.get("name")?.string ?? ""));
  },
};

async function readOnlyNames({ hub, binding, pooled }: ListContext): Promise<Set<string>> {
  const { store } = hub;
  const { id, toolCount } = binding.server;
  if (toolCount === 0 && pooled) {
    // A reader may be the first to use a server, whose tools are then not stored yet.
    await (await pooled(binding)).liveTools();
    await hub.storeObservations();
  }
  return store.cached(`read-only tools ${id}`, async () => {
    // Read the tools before the server's row, so that a read-only claim that is added in between does not count.
    const definitions = (await storedTools(store, { id })).map(({ definition }) => definition);
    const server = await currentServer(store, id);
    return new Set(
      definitions.filter((definition) => server && isReadOnly(server, definition)).map(({ name }) => name),
    );
  });
}
