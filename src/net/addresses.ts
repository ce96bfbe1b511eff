import { lookup } from "node:dns/promises";
import { BlockList, isIP, type LookupFunction } from "node:net";
import { Failure } from "../diagnostics/failure.ts";

/** `private` includes loopback. `forbidden` is link-local, cloud metadata, multicast and reserved addresses. */
type AddressKind = "public" | "private" | "forbidden";

export interface AddressRules {
  /** Whether this host, as `hostOf` gives it, may be at a private address. */
  allowPrivate(host: string): boolean;
  /** Throws to refuse a URL. It is called again for every redirect. */
  checkUrl?(url: URL): void;
  /** Replaces the system's DNS resolver. */
  resolve?(host: string): Promise<string[]>;
}

const forbidden = ranges(
  ["169.254.0.0/16", "fe80::/10"],
  // Metadata services outside the link-local range: Alibaba, Azure, Oracle, AWS and Google.
  ["100.100.100.200/32", "168.63.129.16/32", "192.0.0.192/32", "fd00:ec2::/32", "fd20:ce::254/128"],
  ["224.0.0.0/3", "ff00::/8"],
);

// A connection to the unspecified address reaches this machine.
const loopback = ranges(["127.0.0.0/8", "::1/128"], ["0.0.0.0/8", "::/128"]);

const internal = ranges(
  ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15"],
  ["fc00::/7", "fec0::/10", "64:ff9b:1::/48", "2001::/32"],
);

export function classifyAddress(address: string): AddressKind {
  const plain = unwrapIpv4(address);
  if (!isIP(plain) || forbidden(plain)) return "forbidden";
  return loopback(plain) || internal(plain) ? "private" : "public";
}

export function isLoopback(host: string): boolean {
  return isIP(host) ? loopback(unwrapIpv4(host)) : /(?:^|\.)localhost\.?$/.test(host);
}

/** A URL's host as resolvers and sockets take it. */
export function hostOf({ hostname }: URL): string {
  return hostname.startsWith("[") ? hostname.slice(1, -1) : hostname;
}

export async function addressesOf(host: string, rules: AddressRules): Promise<string[]> {
  if (isIP(host)) return [host];
  if (rules.resolve) return rules.resolve(host);
  return (await lookup(host, { all: true })).map(({ address }) => address);
}

/** Throws unless the rules allow every one of the host's addresses. */
export function enforceRules(host: string, addresses: string[], allowPrivate: boolean): void {
  const kinds = addresses.map(classifyAddress);
  if (kinds.includes("forbidden")) {
    throw new Failure("permission_denied", `${host} is a link-local, cloud metadata or reserved address.`, {
      reason: "ForbiddenAddress",
      instructions: "Such addresses are always refused. Use another address.",
    });
  }
  if (kinds.includes("private") && !allowPrivate) {
    throw new Failure("permission_denied", `${host} is a loopback or private address.`, {
      reason: "PrivateAddress",
      instructions: "Ask an admin to save this address, or to allow the host with 'uip hub config set'.",
    });
  }
}

/**
 * A socket's `lookup` that applies the rules to the very addresses that it will dial, which defeats DNS rebinding. A
 * host that is an address is never looked up, so this throws at once if the rules refuse it.
 */
export function checkedLookup(host: string, rules: AddressRules): LookupFunction {
  const allowPrivate = rules.allowPrivate(host);
  if (isIP(host)) enforceRules(host, [host], allowPrivate);
  const resolve = async (name: string): Promise<string[]> => {
    const addresses = await addressesOf(name, rules);
    // With a proxy, the socket looks up the proxy's name, to which the rules do not apply.
    if (name === host) enforceRules(host, addresses, allowPrivate);
    return addresses;
  };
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

/** The environment's proxy for a URL, as an agent of `node:http` takes it. Loopback never has one. */
export function proxyEnvFor(url: URL): NodeJS.ProcessEnv | undefined {
  const { env } = process;
  const [name, own] =
    url.protocol === "https:"
      ? ["https_proxy", env.https_proxy || env.HTTPS_PROXY]
      : ["http_proxy", env.http_proxy || env.HTTP_PROXY];
  const proxy = own || env.all_proxy || env.ALL_PROXY;
  if (!proxy || isLoopback(hostOf(url))) return undefined;
  return { [name]: proxy.includes("://") ? proxy : `http://${proxy}`, no_proxy: env.no_proxy || env.NO_PROXY };
}

/** The IPv4 address that an IPv6 one carries (mapped, compatible, translated, NAT64 or 6to4), else the address itself. */
function unwrapIpv4(address: string): string {
  const [unzoned = ""] = address.split("%");
  if (isIP(unzoned) !== 6) return address;
  const groups = groupsOf(unzoned);
  const prefix = groups.slice(0, 6).join(":");
  const [high = 0, low = 0] = (groups[0] === "2002" ? groups.slice(1) : groups.slice(6)).map((g) => parseInt(g, 16));
  const carries =
    /^(?:2002:|0:0:0:0:0:ffff$|0:0:0:0:ffff:0$|64:ff9b:0:0:0:0$)/.test(prefix) ||
    (prefix === "0:0:0:0:0:0" && high > 0);
  return carries ? [high >> 8, high & 255, low >> 8, low & 255].join(".") : unzoned;
}

function groupsOf(address: string): string[] {
  const canonical = hostOf(new URL(`http://[${address}]`));
  const [head = [], tail = []] = canonical.split("::").map((half) => half.split(":").filter(Boolean));
  return [...head, ...Array<string>(8 - head.length - tail.length).fill("0"), ...tail];
}

function ranges(...subnets: string[][]): (address: string) => boolean {
  const familyOf = (address: string): "ipv4" | "ipv6" => (address.includes(":") ? "ipv6" : "ipv4");
  const list = new BlockList();
  for (const subnet of subnets.flat()) {
    const [network = "", prefix] = subnet.split("/");
    list.addSubnet(network, Number(prefix), familyOf(network));
  }
  return (address) => list.check(address, familyOf(address));
}
