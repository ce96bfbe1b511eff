import { afterEach, beforeEach, describe, expect, test } from "bun:test";
import { findFolder } from "../../../src/client/folders.ts";
import { removeLogin, setDefaultFolder } from "../../../src/client/logins.ts";
import { readFolders } from "../../../src/commands/scope/all-folders.ts";
import { connect } from "../../../src/commands/scope/connect.ts";
import { connectToFolder } from "../../../src/commands/scope/folder.ts";
import { Tenant } from "../../fixtures/tenant.ts";
import { failureOf, InProcess } from "../../support/invocation.ts";

let here: InProcess;
let tenant: Tenant;

beforeEach(async () => {
  here = new InProcess();
  tenant = await Tenant.withIdentity();
  await here.machine.data(tenant.login);
  tenant.requests.length = 0;
});

afterEach(async () => {
  await tenant[Symbol.asyncDispose]();
  await here[Symbol.asyncDispose]();
});

const keyFor = async (args = {}) => (await connectToFolder(here.invocation(args))).folderKey;
const keyOf = (path) => keyFor({ "folder-path": path });

describe("choosing", () => {
  test("a flag outranks the environment, which outranks the login's default", async () => {
    const [saved, byPath, byKey] = ["Saved", "ByPath", "ByKey"].map((name) => tenant.addFolder(name).Key);
    await setDefaultFolder("default", "Saved");
    expect(await keyFor()).toBe(saved);
    process.env.UIPATH_FOLDER_PATH = "ByPath";
    expect(await keyFor()).toBe(byPath);
    process.env.UIPATH_FOLDER_KEY = byKey.toUpperCase();
    expect(await keyFor()).toBe(byKey);
    expect(await keyOf("Shared")).toBe(tenant.shared.Key);
  });

  test("a mistake needs no request, and a missing login is reported before a missing folder", async () => {
    expect((await failureOf(keyFor())).reason).toBe("MissingInput");
    expect((await failureOf(keyOf(""))).reason).toBe("MissingInput");
    expect((await failureOf(keyFor({ "folder-key": "Shared" }))).reason).toBe("InvalidFolderKey");
    expect((await failureOf(keyFor({ "folder-key": tenant.shared.Key, "folder-path": "Shared" }))).reason).toBe(
      "ConflictingInput",
    );
    await removeLogin("default");
    expect((await failureOf(keyFor())).code).toBe("unauthenticated");
    expect(tenant.requests).toEqual([]);
  });
});

describe("finding by path", () => {
  test("costs one request among 500 folders", async () => {
    const folders = Array.from({ length: 500 }, (_, index) => tenant.addFolder(`Shared/Team ${index}`));
    expect(await keyOf("Shared/Team 431")).toBe(folders[431].Key);
    expect(tenant.requests).toHaveLength(1);
  });

  test("a full path wins, a lone name will do, and a shared name lists its candidates", async () => {
    const [sales, support, , lone] = ["Sales/Prod", "Support/Prod", "Sales/Shared", "Sales/Übersee & Co"].map((path) =>
      tenant.addFolder(path),
    );
    expect(await keyOf("Shared")).toBe(tenant.shared.Key);
    expect(await keyOf("/sales/prod/")).toBe(sales.Key);
    expect(await keyOf("übersee & co".normalize("NFD"))).toBe(lone.Key);
    expect((await failureOf(keyOf("Prod"))).data.candidates).toEqual([
      { key: sales.Key, path: "Sales/Prod" },
      { key: support.Key, path: "Support/Prod" },
    ]);
  });

  test("a mistyped path or name gets a suggestion, never another folder", async () => {
    tenant.addFolder("Finance/Invoices");
    expect((await failureOf(keyOf("Shraed"))).message).toBe("No folder 'Shraed' was found. Did you mean 'Shared'?");
    for (const typed of ["Invoces", "Sales/Invoices"])
      expect((await failureOf(keyOf(typed))).message).toEndWith("Did you mean 'Finance/Invoices'?");
  });

  test("a personal workspace is found only by its key", async () => {
    const { Key } = tenant.addFolder("Ada's workspace", "Personal");
    expect((await failureOf(keyOf("Ada's workspace"))).instructions).toContain(Key);
    expect((await findFolder(await connect(here.invocation()), Key)).DisplayName).toBe("Ada's workspace");
  });

  test("an application, which may not navigate, pages through another list", async () => {
    const last = Array.from({ length: 250 }, (_, index) => tenant.addFolder(`F${index}`)).at(-1);
    await here.machine.data(
      `login --authority ${tenant.baseUrl} --client-id ${tenant.application.id} --client-secret ${tenant.application.secret}`,
    );
    expect(await keyOf("F249")).toBe(last.Key);
    const forbid =
      (part) =>
      ({ path }) =>
        path.includes(part) ? new Response(null, { status: 403 }) : undefined;
    tenant.intercept = forbid("/api/");
    expect(await keyOf("F249")).toBe(last.Key);
    tenant.intercept = forbid("Folders");
    expect((await failureOf(keyOf("F249"))).instructions).toContain("--folder-key");
  });
});

describe("--all-folders", () => {
  const servers = { method: "GET", path: "/agenthub_/api/servers", evidence: "confirmed", access: "user" };
  const read = (client, folderKey) => client.send(servers, { folderKey }).then(() => [{}]);
  const paths = async (args) => (await readFolders(here.invocation(args), read)).map(({ folderPath }) => folderPath);

  test("reads eight at a time, keeps their order, and warns of one that fails", async () => {
    const folders = Array.from({ length: 30 }, (_, index) => tenant.addFolder(`F${index}`));
    tenant.forbiddenFolders.add(folders[3].Key);
    const full = Promise.withResolvers<void>();
    let [open, most] = [0, 0];
    tenant.intercept = async ({ path }) => {
      if (path !== servers.path) return;
      most = Math.max(most, ++open);
      if (open === 8) full.resolve();
      await full.promise;
      await Bun.sleep(5);
      open--;
    };
    const expected = tenant.folders.map((folder) => folder.FullyQualifiedName).filter((path) => path !== "F3");
    expect(await paths({ "all-folders": true })).toEqual(expected);
    expect([most, here.warnings]).toEqual([8, ["Skipped the folder 'F3': Forbidden (403)."]]);
  });

  test("fails when every folder does, and beside a folder flag", async () => {
    tenant.forbiddenFolders.add(tenant.shared.Key);
    expect((await failureOf(paths({ "all-folders": true }))).code).toBe("permission_denied");
    expect((await failureOf(paths({ "all-folders": true, "folder-path": "Shared" }))).reason).toBe("ConflictingInput");
  });
});
