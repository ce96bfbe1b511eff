import { expect, test } from "bun:test";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { Tenant } from "../fixtures/tenant.ts";
import { Machine } from "../support/uip.ts";

async function tenantWithPrivateAuthority(machine) {
  const [key, cert] = [join(machine.directory, "key.pem"), join(machine.directory, "cert.pem")];
  await Bun.$`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=tenant.test \
    -addext subjectAltName=DNS:tenant.test,IP:127.0.0.1 -keyout ${key} -out ${cert}`.quiet();
  return { tenant: new Tenant({ tls: { key: Bun.file(key), cert: Bun.file(cert) } }), cert };
}

/** Tunnels every host to the tenant, for the user `me` with the password `right`. */
async function startProxy(tenant) {
  const asked: string[] = [];
  const server = createServer((request, response) => {
    asked.push(request.url!);
    response.end();
  }).on("connect", (request, socket) => {
    asked.push(request.url!);
    if (request.headers["proxy-authorization"] !== `Basic ${btoa("me:right")}`)
      return void socket.end("HTTP/1.1 407 No\r\n\r\n");
    const onward = connect(Number(new URL(tenant.origin).port), "127.0.0.1");
    for (const side of [socket, onward]) side.on("error", () => {});
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(onward).pipe(socket);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  return { asked, host: `127.0.0.1:${(server.address() as any).port}`, [Symbol.dispose]: () => server.close() };
}

test("a private certificate authority is trusted once it is named", async () => {
  await using machine = new Machine();
  const secured = await tenantWithPrivateAuthority(machine);
  await using tenant = secured.tenant;
  expect((await machine.run(tenant.login)).envelope.Instructions).toContain("NODE_EXTRA_CA_CERTS");
  expect(tenant.requests).toEqual([]);
  expect((await machine.data(tenant.login, { env: { NODE_EXTRA_CA_CERTS: secured.cert } })).Status).toBe("Logged in");
});

test("HTTPS_PROXY carries the requests, and its password is never shown", async () => {
  await using machine = new Machine();
  const secured = await tenantWithPrivateAuthority(machine);
  await using tenant = secured.tenant;
  using proxy = await startProxy(tenant);
  const logIn = (password) =>
    machine.run(`login --authority tenant.test/acme/DefaultTenant --token ${tenant.personalToken} --log-level debug`, {
      env: { NODE_EXTRA_CA_CERTS: secured.cert, HTTPS_PROXY: `http://me:${password}@${proxy.host}` },
    });
  const refused = await logIn("hush");
  expect(refused.envelope).toMatchObject({
    Message: expect.stringContaining("the proxy refused"),
    Instructions: expect.stringContaining("HTTPS_PROXY"),
  });
  expect(refused.stdout + refused.stderr).not.toContain("hush");
  expect((await logIn("right")).exitCode).toBe(0);
  expect(new Set(proxy.asked)).toEqual(new Set(["tenant.test:443"]));
});

test("a request to this machine never goes through a proxy", async () => {
  await using machine = new Machine();
  await using tenant = new Tenant();
  using proxy = await startProxy(tenant);
  await machine.data(tenant.login, { env: { HTTP_PROXY: `http://${proxy.host}`, ALL_PROXY: `http://${proxy.host}` } });
  expect(proxy.asked).toEqual([]);
});
