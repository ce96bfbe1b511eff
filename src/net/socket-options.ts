import http from "node:http";
import https from "node:https";
import type { LookupFunction } from "node:net";
import {
  type AddressRules,
  addressesOf,
  checkedLookup,
  enforceRules,
  hostOf,
  isLoopback,
  proxyEnvFor,
} from "./addresses.ts";
import { keepAliveMs } from "./fetch.ts";

/** The `node:http` options that decide where a request's socket connects. */
interface SocketOptions {
  agent: http.Agent;
  lookup: LookupFunction;
}

const agents = new Map<string, http.Agent>();

/** Applies the address rules, and chooses between the proxy and a direct connection. */
export async function socketOptionsFor(url: URL, rules: AddressRules): Promise<SocketOptions> {
  const host = hostOf(url);
  const allowPrivate = rules.allowPrivate(host);
  const lookup = checkedLookup(host, rules);

  let proxyEnv = proxyEnvFor(url);
  if (proxyEnv) {
    // The proxy resolves the name itself, and may be the only one that can.
    const addresses = await addressesOf(host, rules).catch(() => []);
    enforceRules(host, addresses, allowPrivate);
    if (addresses.some(isLoopback)) proxyEnv = undefined;
  }

  return { agent: agentFor(url.protocol, allowPrivate, proxyEnv), lookup };
}

/** Requests that may reach private addresses have their own pool, so others never reuse such a socket. */
function agentFor(protocol: string, allowPrivate: boolean, proxyEnv?: NodeJS.ProcessEnv): http.Agent {
  const key = `${protocol}${allowPrivate}${JSON.stringify(proxyEnv)}`;
  const { Agent } = protocol === "https:" ? https : http;
  const agent = agents.get(key) ?? new Agent({ keepAlive: true, timeout: keepAliveMs, proxyEnv });
  agents.set(key, agent);
  return agent;
}
