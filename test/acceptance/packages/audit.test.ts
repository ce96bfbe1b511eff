import { expect, test } from "bun:test";
import { packageRoutes } from "../../../src/api/routes/packages.ts";
import { NpmRegistry } from "../../fixtures/npm-registry.ts";
import { bundleOf, machineWith, manifestOf, publishTiny } from "../../support/packages.ts";
import { restClient } from "../../support/rest.ts";

test("uploading, adding, upgrading, releasing and downloading are in the audit log", async () => {
  await using registry = new NpmRegistry();
  await using machine = await machineWith(registry);
  const { url } = await machine.serve();
  const { token } = await machine.data("hub token create tests");
  await machine.data(`agenthub mcp add ${await machine.write("1.mcpb", bundleOf())}`);
  await machine.data(
    `agenthub mcp upgrade tiny --file ${await machine.write("2.mcpb", bundleOf(manifestOf({ version: "2.0.0" })))}`,
  );
  publishTiny(registry, "other");
  await restClient(url, token).data(packageRoutes.download, { body: { spec: "other" } });

  const { items } = await machine.data("hub audit list --user admin --limit 7");
  expect(items.map(({ action, target }) => `${action} ${target}`).reverse()).toEqual([
    "package.add tiny@1.0.0",
    "server.create tiny",
    "package.release tiny@1.0.0",
    "package.add tiny@2.0.0",
    "server.update tiny",
    "package.release tiny@2.0.0",
    "package.add other@1.0.0",
  ]);
});
