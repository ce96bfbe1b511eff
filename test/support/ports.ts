// Below the range from which Linux and macOS pick ports, so no `port: 0` or outgoing connection can take one.
const [firstPort, lastPort] = [21_000, 23_000];

/** Kept until this process ends. */
const locks: unknown[] = [];

/**
 * A port that nothing listens on and that no other test will be given, for a program that cannot take `port: 0`.
 * Listening on the next port up is the lock, which holds between processes and ends with this one.
 */
export function reservePort() {
  for (let port = firstPort; port < lastPort; port += 2) {
    const lock = tryListen(port + 1);
    if (!lock) continue;
    lock.unref();
    locks.push(lock);
    using probe = tryListen(port);
    if (probe) return port;
  }
  throw new Error(`Every port from ${firstPort} to ${lastPort} is taken.`);
}

function tryListen(port: number) {
  try {
    return Bun.listen({ hostname: "127.0.0.1", port, exclusive: true, socket: { data() {} } });
  } catch {
    return undefined;
  }
}
