import http from "node:http";
import https from "node:https";
import { isIP, type LookupFunction } from "node:net";
import { type AddressRules, addressesOf, enforceRules, hostOf, isLoopback } from "./addresses.ts";

/** The `node:http` options that decide where a request's socket connects. */
export interface SocketOptions {
  agent: http.Agent;
  lookup: LookupFunction;
}

/** Shorter than the five seconds after which many servers drop a quiet connection, which could lose a request. */
const keepAliveMs = 4000;

const agents = new Map<string, http.Agent>();

/** Applies the address rules. A name is checked in the socket's own DNS lookup, which defeats DNS rebinding. */
export async function socketOptionsFor(url: URL, rules: AddressRules): Promise<SocketOptions> {
  const host = hostOf(url);
  const allowPrivate = rules.allowPrivate(host);
  if (isIP(host)) enforceRules(host, [host], allowPrivate);

  let proxyEnv = isLoopback(host) ? undefined : proxySettings(url);
  if (proxyEnv) {
    // The proxy resolves the name itself, and may be the only one that can.
    const addresses = await addressesOf(host, rules).catch(() => []);
    enforceRules(host, addresses, allowPrivate);
    if (addresses.some(isLoopback)) proxyEnv = undefined;
  }

  const checked = async (name: string): Promise<string[]> => {
    const addresses = await addressesOf(name, rules);
    // Any other name is the proxy's.
    if (name === host) enforceRules(host, addresses, allowPrivate);
    return addresses;
  };
  return { agent: agentFor(url.protocol, allowPrivate, proxyEnv), lookup: asLookup(checked) };
}

/** Requests that may reach private addresses have their own pool, so others never reuse such a socket. */
function agentFor(protocol: string, allowPrivate: boolean, proxyEnv?: NodeJS.ProcessEnv): http.Agent {
  const key = `${protocol}${allowPrivate}${JSON.stringify(proxyEnv)}`;
  const { Agent } = protocol === "https:" ? https : http;
  const agent = agents.get(key) ?? new Agent({ keepAlive: true, timeout: keepAliveMs, proxyEnv });
  agents.set(key, agent);
  return agent;
}

function proxySettings(url: URL): NodeJS.ProcessEnv | undefined {
  const setting = (name: string): string | undefined => process.env[name] || process.env[name.toUpperCase()];
  const name = `${url.protocol.slice(0, -1)}_proxy`;
  const proxy = setting(name) ?? setting("all_proxy");
  if (!proxy) return undefined;
  return { [name]: proxy.includes("://") ? proxy : `http://${proxy}`, no_proxy: setting("no_proxy") };
}

function asLookup(resolve: (name: string) => Promise<string[]>): LookupFunction {
  return (name, { all }, callback) => {
    resolve(name).then(
      (addresses) => {
        const [first = ""] = addresses;
        const entries = addresses.map((address) => ({ address, family: isIP(address) }));
        callback(null, all ? entries : first, isIP(first));
      },
      (error) => callback(error, ""),
    );
  };
}
