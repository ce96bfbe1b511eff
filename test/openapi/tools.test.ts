import { describe, expect, test } from "bun:test";
import { toolsOf } from "../../src/openapi/tools.ts";
import { inputOf, posting, string, tools, v2, v3 } from "./documents.ts";

const namesOf = (document: object, filters?: string[]) =>
  tools(document, { filters }).map((one) => one.definition.name);
const named = (...ids: string[]) => v3(Object.fromEntries(ids.map((id) => [`/${id}`, { get: { operationId: id } }])));

describe("names", () => {
  test("come from the operation's id, or else its method and path", () => {
    expect(namesOf(named("getPet", "find pet by id", "repos/list", "créer", "取得"))).toEqual([
      "getPet",
      "find_pet_by_id",
      "repos_list",
      "creer",
      "get",
    ]);
    expect(namesOf(v3({ "/pets/{id}": { delete: {} } }))).toEqual(["delete_pets_id"]);
  });

  test("that clash or are long get a hash that does not depend on order or filters", () => {
    const ids = ["a.b", "a:b", `${"x".repeat(70)}1`, `${"x".repeat(70)}2`];
    const names = namesOf(named(...ids));
    expect(names[0]).toMatch(/^a_b_[0-9a-f]{8}$/);
    expect(namesOf(named(...ids.toReversed()))).toEqual(names.toReversed());
    expect(namesOf(named(...ids), ["operation:a.b"])).toEqual([names[0]]);
  });
});

describe("filters", () => {
  const document = v3({
    "/pets": { get: { operationId: "listPets", tags: ["Pets"] }, post: { operationId: "addPet", tags: ["Pets"] } },
    "/pets/{id}": { delete: { operationId: "deletePet", tags: ["Pets", "Admin"] } },
    "/users": { get: { operationId: "listUsers", tags: ["Users"] } },
  });

  test.each([
    [["tag:pets"], ["listPets", "addPet", "deletePet"]],
    [
      ["tag:admin", "tag:users"],
      ["deletePet", "listUsers"],
    ],
    [["tag:pets", "method:GET"], ["listPets"]],
    [
      ["path:/pets*", "!method:delete"],
      ["listPets", "addPet"],
    ],
    [["path:/pets/{id}"], ["deletePet"]],
    [["!operation:*Pet*"], ["listUsers"]],
  ])("%j", (filters, expected) => expect(namesOf(document, filters)).toEqual(expected));

  test("that are malformed or leave nothing are refused", () => {
    expect(() => namesOf(document, ["pets"])).toThrow("must be tag:, path:");
    expect(() => namesOf(document, ["tag:cats"])).toThrow("none of the document's 4 operations");
  });
});

describe("the base URL", () => {
  const baseOf = (document: object, documentUrl?: string) =>
    tools(document, { documentUrl }).map((one) => one.plan.baseUrl);
  const paths = { "/a": { get: {} } };

  test("is the operation's, else the path's, else the document's", () => {
    const variables = { region: { default: "eu" }, port: { default: 8443 } };
    const document = v3({
      "/a": {
        servers: [{ url: "https://path.invalid/p" }],
        get: {},
        put: { servers: [{ url: "https://{region}.invalid:{port}/o", variables }] },
      },
      "/b": { get: { servers: [] } },
    });
    expect(baseOf(document)).toEqual(["https://path.invalid/p", "https://eu.invalid:8443/o", "https://api.invalid/"]);
  });

  test("starts from the document's URL when relative, without its credentials", () => {
    const from = "http://me:pw@docs.invalid/spec/api.json?key=1";
    expect(baseOf(v3(paths, { servers: [{ url: "/myapp" }] }), from)).toEqual(["http://docs.invalid/myapp"]);
    expect(baseOf(v3(paths, { servers: undefined }), from)).toEqual(["http://docs.invalid/"]);
    expect(baseOf(v2(paths, { host: undefined, basePath: "/api/v2/" }), from)).toEqual(["http://docs.invalid/api/v2/"]);
  });

  test("prefers https in 2.0", () => {
    expect(baseOf(v2(paths, { schemes: ["http", "https"], basePath: "/v1" }))).toEqual(["https://api.invalid/v1"]);
    expect(baseOf(v2(paths))).toEqual(["https://api.invalid/"]);
  });

  test("is asked for when there is none", () => {
    expect(() => baseOf(v3(paths, { servers: [{ url: "/v3" }] }))).toThrow("does not say where the API is");
    expect(() => baseOf(v3(paths, { servers: [{ url: "https://{tenant}.invalid" }] }))).toThrow("{tenant}");
  });
});

test("hints follow the method", () => {
  const hints = tools(v3({ "/a": { get: {}, post: {}, put: {}, delete: {} } })).map(
    (one) => one.definition.annotations,
  );
  expect(hints.map((hint) => [hint.readOnlyHint, hint.destructiveHint])).toEqual([
    [true, false],
    [false, undefined],
    [false, true],
    [false, true],
  ]);
});

test("a long description is cut, and still ends in the route", () => {
  const [{ definition }] = tools(v3({ "/a": { get: { summary: "Lists.", description: "word ".repeat(2000) } } }));
  expect(definition.description).toMatch(/^Lists\.\n\nword.*…\n\nGET \/a$/);
});

test("headers that the server or the transport sets are no arguments", () => {
  const parameters = ["Authorization", "Host", "X-Tenant", "X-Trace"].map((name) => ({
    name,
    in: "header",
    schema: string,
  }));
  const input = inputOf(v3({ "/a": { get: { parameters } } }), { fixedHeaders: ["x-tenant"] });
  expect(Object.keys(input.properties)).toEqual(["X-Trace"]);
});

test("a query parameter that the base URL holds is no argument", () => {
  const parameters = ["key", "q"].map((name) => ({ name, in: "query", schema: string }));
  const input = inputOf(v3({ "/a": { get: { parameters } } }), { baseUrl: "https://api.invalid/?key=1" });
  expect(Object.keys(input.properties)).toEqual(["q"]);
});

test("a body that cannot be sent is reported", () => {
  const document: any = posting(string, {}, "multipart/mixed");
  document.paths["/search"] = { get: (posting(string).paths as any)["/things"].post };
  expect(toolsOf(document).skipped).toEqual([
    { operation: "POST /things", reason: "its body is multipart/mixed, which is not supported" },
    { operation: "GET /search", reason: "it needs a body, which a GET request cannot carry" },
  ]);
});

test("more than 10,000 tools are refused", () => {
  const paths = Object.fromEntries(Array.from({ length: 10_001 }, (_, n) => [`/${n}`, { get: {} }]));
  expect(() => toolsOf(v3(paths))).toThrow("limit of 10000 tools");
});
