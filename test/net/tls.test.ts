import { expect, test } from "bun:test";
import { createServer } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { join } from "node:path";
import { Machine } from "../support/uip.ts";

/** Authorities are read when a process starts, so each case gets its own. */
async function get(url: string, env: Record<string, string>, resolves = true) {
  const source = `
    import { outboundFetch, wasNeverSent } from ${JSON.stringify(join(import.meta.dir, "../../src/net/outbound.ts"))};
    const resolve = async () => (${resolves} ? ["127.0.0.1"] : Promise.reject(new Error("unknown")));
    const outcome = await outboundFetch({ allowPrivate: () => true, resolve })(${JSON.stringify(url)}).then(
      (response) => response.text(),
      (failure) => [failure.message, failure.details.instructions, "never sent:", wasNeverSent(failure)].join(" "));
    console.log(outcome);`;
  return (await Bun.spawn([process.execPath, "-e", source], { env, stderr: "inherit" }).stdout.text()).trim();
}

test("HTTPS checks the certificate against the name and private authorities, also through a proxy", async () => {
  await using machine = new Machine();
  const [key, cert] = [join(machine.directory, "key.pem"), join(machine.directory, "cert.pem")];
  await Bun.$`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=inside.test \
    -addext subjectAltName=DNS:inside.test -keyout ${key} -out ${cert}`.quiet();
  const tls = { key: Bun.file(key), cert: Bun.file(cert) };
  await using server = Bun.serve({ hostname: "127.0.0.1", port: 0, tls, fetch: () => new Response("secure") });
  const url = `https://inside.test:${server.port}`;
  const trusting = { NODE_EXTRA_CA_CERTS: cert };

  expect(await get(url, trusting)).toBe("secure");
  expect(await get(url, {})).toMatch(/^Could not reach .* NODE_EXTRA_CA_CERTS .* never sent: true$/);
  expect(await get(`https://other.test:${server.port}`, trusting)).toMatch(/^Could not reach .* never sent: true$/);

  const proxy = createServer().on("connect", (request, socket) => {
    if (request.headers["proxy-authorization"] !== `Basic ${btoa("me:right")}`)
      return void socket.end("HTTP/1.1 407 No\r\n\r\n");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket
      .on("error", () => {})
      .pipe(connect(server.port!, "127.0.0.1").on("error", () => {}))
      .pipe(socket);
  });
  await new Promise<void>((listening) => proxy.listen(0, "127.0.0.1", listening));
  const through = (password: string) =>
    get(
      url,
      { ...trusting, HTTPS_PROXY: `http://me:${password}@127.0.0.1:${(proxy.address() as AddressInfo).port}` },
      false,
    );
  const [accepted, refused] = [await through("right"), await through("wrong")];
  proxy.close();
  expect(accepted).toBe("secure");
  expect(refused).toMatch(/the proxy refused .* never sent: true$/);
  expect(refused).not.toContain("wrong");
});
