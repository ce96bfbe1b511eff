import { expect, test } from "bun:test";
import { hubDiscoveryPath } from "../../src/api/route.ts";
import { handlePublic } from "../../src/hub/http/app.ts";
import { choosePublicUrl } from "../../src/hub/http/public-url.ts";
import { Site } from "../support/hubs.ts";

test("a page under the hub's own name, but with another scheme, is another origin", async () => {
  await using site = new Site();
  const { hub } = await site.open();
  await choosePublicUrl(hub, "https://hub.test", "http://127.0.0.1:8700");
  const cases: [listener: string, origin: string, status: number][] = [
    ["http://hub.test", "https://hub.test", 200],
    ["http://hub.test", "http://hub.test", 403],
    ["https://hub.test", "http://hub.test", 403],
    ["http://localhost:8700", "http://localhost:8700", 200],
    ["http://localhost:8700", "https://localhost:8700", 403],
    ["https://localhost", "https://localhost", 200],
    ["https://localhost", "http://localhost", 403],
  ];
  for (const [listener, origin, status] of cases) {
    const request = new Request(listener + hubDiscoveryPath, { headers: { host: new URL(listener).host, origin } });
    expect((await handlePublic(hub, request)).status, `${origin} at ${listener}`).toBe(status);
  }
});
