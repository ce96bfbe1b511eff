import { join } from "node:path";

const peerVersions = { supergateway: "4.0.0", "mcp-proxy": "6.11.8", mcporter: "0.12.3" };

type Peer = keyof typeof peerVersions;

const nodePath = Bun.which(process.env.BENCH_NODE ?? "node");
if (!nodePath) throw new Error("The benchmark needs Node: put it on the PATH, or give its path in BENCH_NODE.");

/** Runs the peers, and the server behind every gateway. */
export const node = {
  path: nodePath,
  version: Bun.spawnSync([nodePath, "--print", "process.versions.node"]).stdout.toString().trim(),
};

export async function installPeers(directory: string) {
  console.error("Installing the peers");
  const packages = Object.entries(peerVersions).map(([name, version]) => `${name}@${version}`);
  await Bun.$`npm install --prefix ${directory} --ignore-scripts --no-audit --no-fund --loglevel error ${packages} 1>&2`;
}

export function commandOf(peer: Peer) {
  return [node.path, join(process.env.BENCH_PEERS ?? "", "node_modules/.bin", peer)];
}

export function labelOf(peer: Peer) {
  return `${peer} ${peerVersions[peer]}`;
}

export function skip(peer: Peer, reason: string) {
  console.error(`Skipping ${peer}: ${reason}`);
}
