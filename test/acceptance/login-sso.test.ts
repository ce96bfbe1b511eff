import { afterAll, expect, test } from "bun:test";
import { ssoClient, startOpenIdProvider } from "../fixtures/openid-provider.ts";
import { restClient } from "../support/rest.ts";
import { routeTable as routes } from "../support/routes.ts";
import { Machine } from "../support/uip.ts";

const resources = new AsyncDisposableStack();
afterAll(() => resources.disposeAsync());
const admin = resources.use(await Machine.withHub());
const hub = await admin.serve();
const provider = resources.use(await startOpenIdProvider(`${hub.url}/sso/callback`));
await admin.data(`hub sso set --issuer ${provider.issuer} --client-id hub --client-secret env.SECRET`, {
  env: { SECRET: ssoClient.clientSecret },
});

/** A machine where a new person has logged in through the provider, and the token that it holds. */
async function signIn(name: string) {
  provider.accounts[name] = { preferred_username: name };
  const laptop = resources.use(new Machine());
  const login = laptop.spawn(`login --authority ${hub.url} --no-browser`);
  let told = "";
  for await (const chunk of login.stderr.values({ preventCancel: true })) {
    told += Buffer.from(chunk);
    if (/http\S+\n/.test(told)) break;
  }
  const page = await fetch(`${hub.url}/sso/callback?${await provider.answer(/http\S+/.exec(told)![0], name)}`);
  await fetch(/href="([^"]+)"/.exec(await page.text())![1]!.replace(/&(amp|#38);/g, "&"));
  expect(await login.exited).toBe(0);
  const token: string = (await laptop.data("login refresh --include-token")).AccessToken;
  return { laptop, token };
}

const works = async (token: string) => (await restClient(hub.url, token).send(routes.hub.me)).status === 200;

test.concurrent.each([
  ["ada", "logout"],
  ["bob", "login profiles delete --all --yes"],
])("%s's token from single sign-on is revoked by '%s'", async (name, command) => {
  const { laptop, token } = await signIn(name);
  await laptop.data(command);
  expect(await works(token)).toBe(false);
  expect((await admin.data(`hub token list --user ${name}`)).items).toEqual([]);
});

test.concurrent("logout keeps the tokens made with it and says so, and never revokes a pasted one", async () => {
  const { laptop, token } = await signIn("cat");
  const made = (await laptop.data("hub token create script")).token;
  expect((await laptop.run("logout")).stderr).toContain("'script'");
  expect([await works(token), await works(made)]).toEqual([false, true]);

  await laptop.data(`login --authority ${hub.url} --token ${made}`);
  await laptop.data("logout");
  expect(await works(made)).toBe(true);
});

test.concurrent("a profile stays logged in when its token is rotated, and logs out even if the hub refuses", async () => {
  const { laptop } = await signIn("dan");
  const [{ name }] = (await laptop.data("hub token list")).items;
  await laptop.data(`hub token rotate ${name}`);
  expect((await laptop.data("user")).Name).toBe("dan");

  await admin.data("hub user delete dan --yes");
  expect(await laptop.run("logout")).toMatchObject({ exitCode: 0, stderr: expect.stringContaining("not revoke") });
  expect((await laptop.data("logout")).Message).toBe("Already logged out.");
});
