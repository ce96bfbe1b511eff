import { afterEach, beforeEach, describe, expect, test } from "bun:test";
import { toProblem } from "../../src/api/problem.ts";
import { saveLogin } from "../../src/client/logins.ts";
import { connect } from "../../src/commands/scope/connect.ts";
import { Failure } from "../../src/diagnostics/failure.ts";
import { Tenant } from "../fixtures/tenant.ts";
import { failureOf, InProcess } from "../support/invocation.ts";

const read = { method: "GET", path: "/agenthub_/api/servers", evidence: "confirmed", access: "user" } as const;
const write = { ...read, method: "POST", path: "/agenthub_/api/servers/remote" } as const;

let here: InProcess;
let tenant: Tenant;
let client: any;
let input: any;

beforeEach(async () => {
  here = new InProcess();
  tenant = new Tenant();
  const place = { target: "uipath", origin: tenant.origin, organization: "acme", tenant: "DefaultTenant" } as const;
  await saveLogin("default", { ...place, method: "token", token: { value: tenant.personalToken } });
  client = await connect(here.invocation());
  input = { folderKey: tenant.shared.Key };
});

afterEach(async () => {
  await tenant[Symbol.asyncDispose]();
  await here[Symbol.asyncDispose]();
});

const answerWith = (...replies: Response[]) => {
  tenant.intercept = () => replies.shift();
};
const busy = (status, retryAfter = "0") => new Response(null, { status, headers: { "retry-after": retryAfter } });
const remote = { name: "Docs", slug: "docs", uri: "https://docs.test/mcp", headers: "X-Api-Key:hush\nX-Team:a" };

test("a request carries the token, the folder and its body", async () => {
  const created = await client.send(write, { ...input, body: remote });
  expect(created).toMatchObject({ slug: "docs", environmentVariables: "X-Api-Key:****\nX-Team:a" });
  expect(await client.send(read, input)).toEqual([created]);
});

test("a route that only a hub has is refused before anything is sent", async () => {
  expect((await failureOf(client.send({ ...read, evidence: "hub" }, input))).code).toBe("not_supported");
  expect(tenant.requests).toEqual([]);
});

describe("the token", () => {
  test("follows no redirect", async () => {
    await using other = new Tenant();
    answerWith(Response.redirect(`${other.baseUrl}/moved?secret=1`, 307));
    const { message } = await failureOf(client.send(read, input));
    expect(message).toContain(`redirects to ${other.baseUrl}/moved,`);
    expect(other.requests).toEqual([]);
  });

  test("goes to the login's own server, whatever host a URL names", async () => {
    await using other = new Tenant();
    await client.fetch(`${other.baseUrl}/agenthub_/mcp/key/docs`);
    await client.fetch(`${other.origin}//${new URL(other.origin).host}/x`);
    expect([tenant.requests.length, other.requests.length]).toEqual([2, 0]);
  });

  test("is left out of an error that quotes it", async () => {
    answerWith(new Response(`Bad header: Bearer ${tenant.personalToken}`, { status: 400 }));
    expect((await failureOf(client.send(read, input))).message).toBe("HTTP 400: Bad header: ****");
  });
});

describe("repeating", () => {
  test("a read outlasts a passing fault, up to four attempts", async () => {
    answerWith(busy(502), busy(503), busy(429));
    expect(await client.send(read, input)).toEqual([]);
    tenant.intercept = () => busy(503);
    expect((await failureOf(client.send(read, input))).code).toBe("server_error");
    expect(tenant.requests).toHaveLength(8);
  });

  test("a write is sent again after 429, and never after a fault that may have let it through", async () => {
    for (const status of [500, 502, 503, 504]) {
      answerWith(busy(status));
      expect((await failureOf(client.send(write, { ...input, body: remote }))).http.status).toBe(status);
    }
    answerWith(busy(429));
    await client.send(write, { ...input, body: remote });
    expect([tenant.writes.length, tenant.agentHub.servers.length]).toEqual([6, 1]);
  });

  test("Retry-After is waited for, unless it is long", async () => {
    answerWith(busy(429, "1"));
    const started = performance.now();
    await client.send(read, input);
    expect(performance.now() - started).toBeGreaterThan(990);
    answerWith(busy(429, new Date(Date.now() + 3_600_000).toUTCString()));
    expect(await failureOf(client.send(read, input))).toMatchObject({
      code: "rate_limited",
      instructions: expect.stringMatching(/in 3[56]\d\d seconds/),
    });
  });

  test("an interruption ends the wait", async () => {
    answerWith(busy(429, "50"));
    const invocation = here.invocation();
    invocation.log.warn = () => setTimeout(() => here.interruption.abort());
    expect((await failureOf((await connect(invocation)).send(read, input))).code).toBe("cancelled");
    expect(tenant.requests).toHaveLength(1);
  });

  test("a hub's own verdict is final, and arrives whole", async () => {
    const details = { instructions: "Start it.", reason: "Down", data: { tries: 1 } };
    answerWith(
      Response.json(toProblem(new Failure("upstream_failed", "The server is down.", details)), { status: 502 }),
    );
    expect(await failureOf(client.send(read, input))).toMatchObject({
      code: "upstream_failed",
      message: "The server is down.",
      ...details,
    });
    expect(tenant.requests).toHaveLength(1);
  });

  test("a dropped connection repeats a read, and warns that a write may have happened", async () => {
    const methods: string[] = [];
    using flaky = Bun.listen({
      hostname: "127.0.0.1",
      port: 0,
      socket: {
        data(socket, data) {
          methods.push(String(data).split(" ")[0]);
          socket.end(methods.length === 2 ? "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 2\r\n\r\n[]" : "");
        },
      },
    });
    await saveLogin("default", { ...client.login, origin: `http://127.0.0.1:${flaky.port}` });
    const shaky = await connect(here.invocation());
    expect(await shaky.send(read, input)).toEqual([]);
    expect((await failureOf(shaky.send(write, input))).instructions).toContain("may have been made");
    expect(methods).toEqual(["GET", "GET", "POST"]);
  });
});

test("a read whose body breaks off is sent again, four times at most, and its error quotes no URL", async () => {
  let attempts = 0;
  using flaky = Bun.listen({
    hostname: "127.0.0.1",
    port: 0,
    socket: {
      data(socket) {
        attempts++;
        socket.end("HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\n[");
      },
    },
  });
  await saveLogin("default", { ...client.login, origin: `http://127.0.0.1:${flaky.port}` });
  const failure = await failureOf((await connect(here.invocation())).send(read, { query: { key: "hush" } }));
  expect([failure.code, attempts]).toEqual(["network_error", 4]);
  expect(failure.message + failure.instructions).not.toContain("hush");
});

test("the deadline covers a body that stalls, and can be lifted", async () => {
  answerWith(new Response(new ReadableStream({ start: (stream) => stream.enqueue("[") })));
  expect((await failureOf(client.send(read, input, { timeoutMs: 50 }))).code).toBe("timeout");
  // On a busy machine, the deadline can pass before the request has taken its reply.
  answerWith();
  expect(await client.send(read, input, { timeoutMs: Infinity })).toEqual([]);
});

describe("replies", () => {
  test("an empty body suits a write, but not a read", async () => {
    answerWith(new Response(null, { status: 204 }), new Response(""));
    expect(await client.send(write, input)).toBeUndefined();
    expect((await failureOf(client.send(read, input))).message).toEndWith("answered with nothing.");
  });

  test("a web page in place of JSON is named by its title", async () => {
    answerWith(new Response("<!doctype html><title>Guest\n Wi-Fi</title><p>Sign in"));
    expect((await failureOf(client.send(read, input))).message).toEndWith("other than JSON (Guest Wi-Fi).");
  });

  test.each([
    [502, "<html><head><title>502 Bad Gateway</title></head></html>", "server_error", "HTTP 502: 502 Bad Gateway", {}],
    [500, "", "server_error", "HTTP 500: no reason given.", {}],
    [403, "", "permission_denied", "Forbidden (403).", {}],
    [
      403,
      { title: "Withheld", errorCode: "10400", traceId: "00-1" },
      "permission_denied",
      "Forbidden (403). Withheld",
      { errorCode: "10400", traceId: "00-1" },
    ],
    [
      400,
      { message: "A folder is required", errorCode: 1101 },
      "invalid_argument",
      "HTTP 400: A folder is required",
      { errorCode: "1101" },
    ],
    [
      409,
      { title: "Business Conflict", detail: "It exists." },
      "conflict",
      "HTTP 409: Business Conflict: It exists.",
      {},
    ],
    [
      404,
      { problem: { title: "Not Found", traceId: "00-2" } },
      "not_found",
      "HTTP 404: Not Found",
      { traceId: "00-2" },
    ],
    [
      400,
      { error: { code: "Syntax", message: "Bad $filter" } },
      "invalid_argument",
      "HTTP 400: Bad $filter",
      { errorCode: "Syntax" },
    ],
    [401, "null", "unauthenticated", "HTTP 401: null", {}],
  ])("%d %j is worded for the user", async (status, body, code, message, context) => {
    answerWith(new Response(typeof body === "string" ? body : JSON.stringify(body), { status }));
    expect(await failureOf(client.send(write, input))).toMatchObject({ code, message, http: { status, ...context } });
  });

  test("a validation failure names its fields", async () => {
    const { message, fields } = await failureOf(client.send(write, { ...input, body: { ...remote, slug: "No" } }));
    expect(message).toStartWith("HTTP 400: One or more validation errors occurred. Slug: ");
    expect(Object.keys(fields)).toEqual(["Slug"]);
  });

  test("a 404 on a route that is only inferred says so", async () => {
    const guessed = { ...read, path: "/agenthub_/api/guess", evidence: "inferred" };
    expect((await failureOf(client.send(guessed, input))).instructions).toContain("does not publish this route");
  });
});
