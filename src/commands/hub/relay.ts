import { defineCommand } from "../../cli/command.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { parseAllowedHost } from "../../net/allowed-hosts.ts";
import { connect } from "../scope/connect.ts";

export default defineCommand({
  meta: {
    description: "Send a hub's --use-relay requests from this machine",
    details:
      "Dials out to the hub, so this machine needs no open port, and runs until it is interrupted. Requests reach only " +
      "the allowed hosts. Only an admin can connect a relay.",
  },
  effect: "runs",
  code: "HubRelay",
  args: {
    allow: {
      type: "string",
      multiple: true,
      required: true,
      valueHint: "host",
      description: "A host that requests may reach: host, host:port or *.domain",
    },
    hosts: { type: "positional", multiple: true, description: "More hosts to allow" },
  },
  examples: ["uip hub relay --allow crm.internal --allow 10.0.0.5:8080"],
  blocks: () => true,
  async run(invocation) {
    const { args, report } = invocation;
    const allow = [...args.allow, ...(args.hosts ?? [])].flatMap((hosts) => hosts.split(",")).map(allowedHost);
    const [{ toWireRequest }, { tunnelRoutes }, { relayFetch, serveRequest }, { keepTunnel, requireServingHub }] =
      await Promise.all([
        import("../../api/route.ts"),
        import("../../api/routes/tunnels.ts"),
        import("../../net/tunnel/relay.ts"),
        import("./tunnel.ts"),
      ]);
    const client = await connect(invocation);
    await requireServingHub(client, "A relay");
    const fetch = relayFetch(allow);
    await keepTunnel(invocation, client, {
      request: toWireRequest(tunnelRoutes.relay, { query: { allow: allow.join(",") } }),
      accept: (stream, head) => serveRequest(stream, head, fetch),
      async connected(isFirst) {
        if (isFirst) await report({ data: { allow } });
      },
    });
    return undefined;
  },
});

function allowedHost(text: string): string {
  const host = parseAllowedHost(text);
  if (host) return host;
  throw new Failure("invalid_argument", `--allow: '${text}' is not a host.`, {
    instructions: "Write host, host:port or *.domain, with no scheme or path. An IPv6 address goes in brackets.",
  });
}
