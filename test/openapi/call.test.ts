import { describe, expect, test } from "bun:test";
import fc from "fast-check";
import { rawNumber } from "../../src/formats/json.ts";
import { buildRequest } from "../../src/openapi/request.ts";
import type { Received } from "../support/api.ts";
import { call, inputOf, object, posting, ref, string, tools, v2, v3 } from "./documents.ts";

const getting = (path: string, ...parameters: object[]) => v3({ [path]: { get: { parameters } } });
const formOf = ({ bytes, headers }: Received) => new Response(bytes, { headers }).formData();
const list = ["a b", "c,d"];
const point = { x: 1, y: 2 };
const binary = { type: "string", format: "binary" };
const bytes = Buffer.from([0x89, 0x50, 0, 0xff]);

describe("parameters", () => {
  test.each([
    ["query", undefined, undefined, list, "/r?v=a%20b&v=c%2Cd"],
    ["query", "form", false, list, "/r?v=a%20b,c%2Cd"],
    ["query", "form", true, point, "/r?x=1&y=2"],
    ["query", "form", false, point, "/r?v=x,1,y,2"],
    ["query", "spaceDelimited", undefined, [1, 2], "/r?v=1%202"],
    ["query", "pipeDelimited", undefined, [1, 2], "/r?v=1%7C2"],
    ["query", "deepObject", true, { id: 1, at: { gt: 2 } }, "/r?v%5Bid%5D=1&v%5Bat%5D%5Bgt%5D=2"],
    ["path", undefined, undefined, list, "/r/a%20b,c%2Cd"],
    ["path", "simple", true, point, "/r/x=1,y=2"],
    ["path", "label", false, [1, 2], "/r/.1,2"],
    ["path", "label", true, point, "/r/.x=1.y=2"],
    ["path", "matrix", false, point, "/r/;v=x,1,y,2"],
    ["path", "matrix", true, [1, 2], "/r/;v=1;v=2"],
  ])("in the %s, style %s, explode %s: %j", async (place, style, explode, v, target) => {
    const document = getting(place === "path" ? "/r/{v}" : "/r", { name: "v", in: place, style, explode, schema: {} });
    expect((await call(document, { v })).sent.target).toBe(target);
  });

  test.each([
    [undefined, "v=1,2"],
    ["multi", "v=1&v=2"],
    ["ssv", "v=1%202"],
    ["tsv", "v=1%092"],
    ["pipes", "v=1%7C2"],
  ])("with collectionFormat %s", async (collectionFormat, query) => {
    const parameters = [{ name: "v", in: "query", type: "array", items: { type: "integer" }, collectionFormat }];
    expect((await call(v2({ "/r": { parameters, get: {} } }), { v: [1, 2] })).sent.target).toBe(`/r?${query}`);
  });

  test("as headers, cookies, JSON and with reserved characters", async () => {
    const document = getting(
      "/r",
      { name: "X-Ids", in: "header", schema: {} },
      { name: "a", in: "cookie", schema: string },
      { name: "where", in: "query", content: { "application/json": { schema: { type: "object" } } } },
      { name: "next", in: "query", allowReserved: true, schema: string },
    );
    const { sent } = await call(document, { "X-Ids": [1, 2], a: "1; admin=1", where: { n: 1 }, next: "/a?b&c#d" });
    expect(sent.target).toBe("/r?where=%7B%22n%22%3A1%7D&next=/a?b%26c%23d");
    expect([sent.headers.get("x-ids"), sent.headers.get("cookie")]).toEqual(["1,2", "a=1%3B%20admin%3D1"]);
    expect((await call(document, { "X-Ids": "1\r\nX-Admin: 1" })).sent).toBeUndefined();
  });

  test("get names that clients accept, and their own on the wire", async () => {
    const names = ["$filter", "filter", "page[size]", "StartTime<", "StartTime>", "constructor"];
    const document = getting("/r", ...names.map((name) => ({ name, in: "query", schema: string })));
    const accepted = Object.keys(inputOf(document).properties);
    expect(accepted).toEqual(["filter", "constructor", "query_filter", "page_size", "StartTime", "query_StartTime"]);
    const { sent } = await call(document, { filter: "a", query_filter: "b", page_size: "c", query_StartTime: "d" });
    expect(sent.target).toBe("/r?filter=a&$filter=b&page%5Bsize%5D=c&StartTime%3E=d");
  });

  test("that are null are left out", async () => {
    expect((await call(getting("/r", { name: "q", in: "query", schema: string }), { q: null })).sent.target).toBe("/r");
  });
});

describe("a path", () => {
  test("is appended to the base URL's own path and query", () => {
    const [{ plan }] = tools(getting("/a/?fixed=1#variant"), { baseUrl: "https://api.invalid/v1/?key=k" });
    expect(buildRequest(plan, {}).url.href).toBe("https://api.invalid/v1/a/?key=k&fixed=1");
  });

  test.each(["", ".", ".."])("refuses the value '%s'", async (id) => {
    const { sent, text } = await call(getting("/pets/{id}/photo"), { id });
    expect(sent).toBeUndefined();
    expect(text).toContain("id: is part of the path");
  });

  test("keeps any other value in its segment", () => {
    const [{ plan }] = tools(getting("/pets/{id}/photo"));
    const unit = fc.constantFrom(..."./\\?#%;@ \n{}é", "%2e", "%2F", "{id}", "$&");
    fc.assert(
      fc.property(fc.string({ unit, minLength: 3 }), (id) => {
        const { href } = buildRequest(plan, { id }).url;
        expect(decodeURIComponent(/^https:\/\/api\.invalid\/pets\/([\w.%]+)\/photo$/.exec(href)![1]!)).toBe(id);
      }),
      { seed: 1 },
    );
  });

  test("keeps a value inside OData's quotes", async () => {
    const { sent } = await call(getting("/Users('{name}')/Fn(n={n})"), { name: "O'Neil", n: "1),x=(2" });
    expect(sent.target).toBe("/Users('O%27%27Neil')/Fn(n=1%29%2Cx%3D%282)");
  });
});

describe("bodies", () => {
  const updating = (schema: object, required = true) =>
    v2({
      "/u/{id}": {
        put: {
          parameters: [
            { name: "id", in: "path", type: "integer" },
            { name: "b", in: "body", required, schema },
          ],
        },
      },
    });

  test("a name in both path and body keeps both values, and numbers keep their digits", async () => {
    const args = { id: rawNumber("9007199254740993"), body: { id: rawNumber("9007199254740995") } };
    const { sent } = await call(updating(object({ id: { type: "integer" } })), args);
    expect([sent.method, sent.target, sent.text]).toEqual(["PUT", "/u/9007199254740993", '{"id":9007199254740995}']);
  });

  test("an object's fields are arguments, and an array is one", async () => {
    expect((await call(updating(object({ "@type": string })), { id: 1234567, type: "a" })).sent).toMatchObject({
      target: "/u/1234567",
      text: '{"@type":"a"}',
    });
    expect((await call(updating({ type: "array" }), { id: 1, body: [1] })).sent.text).toBe("[1]");
  });

  test("an optional body is whole or absent", async () => {
    const document = updating(object({ a: string, b: string }, { required: ["a"] }), false);
    expect((await call(document, { id: 1 })).sent.headers.has("content-type")).toBe(false);
    expect((await call(document, { id: 1, b: "x" })).text).toContain("a: is required");
  });

  test("JSON text stands for a value only where a string is not allowed", async () => {
    const document = posting(object({ owner: ref("Owner"), note: string }), { Owner: object({ id: {} }) });
    const { sent } = await call(document, { owner: '{"id":9007199254740993}', note: '{"a":1}' });
    expect(sent.text).toBe('{"owner":{"id":9007199254740993},"note":"{\\"a\\":1}"}');
  });

  test("bad arguments send nothing", async () => {
    const { result, text, sent } = await call(posting(object({ name: string }, { required: ["name"] })), { nmae: "x" });
    expect([result.isError, sent]).toEqual([true, undefined]);
    expect(text).toContain("name: is required.\nnmae: is not an argument of this tool. Did you mean 'name'?");
  });

  test("a form", async () => {
    const schema = object({ q: string, tags: {}, ids: {}, meta: {}, at: {} });
    const encoding = { ids: { explode: false }, meta: { style: "deepObject" } };
    const document = posting(schema, {}, "application/x-www-form-urlencoded", encoding);
    const { sent } = await call(document, { q: "a&b", tags: [1, 2], ids: [3, 4], meta: { k: "v" }, at: { x: 1 } });
    expect(sent.headers.get("content-type")).toBe("application/x-www-form-urlencoded");
    expect(sent.text).toBe("q=a%26b&tags=1&tags=2&ids=3,4&meta%5Bk%5D=v&at=%7B%22x%22%3A1%7D");
  });

  test("multipart, with files and a JSON part", async () => {
    const schema = object({ title: string, meta: {}, files: { type: "array", items: binary } });
    const files = [bytes.toBase64(), `data:image/png;name=a "b".png;base64,${bytes.toBase64()}`];
    const { sent } = await call(posting(schema, {}, "multipart/form-data"), { title: "é", meta: point, files });
    const form = await formOf(sent);
    expect(form.get("title")).toBe("é");
    expect(Buffer.from(await (form.getAll("files")[0] as File).bytes())).toEqual(bytes);
    expect(sent.text).toContain('name="meta"\r\nContent-Type: application/json\r\n\r\n{"x":1,"y":2}\r\n');
    expect(sent.text).toContain('name="files"; filename="a %22b%22.png"\r\nContent-Type: image/png\r\n');
  });

  test("a file makes multipart the choice over JSON, and in 3.1 may have no type", async () => {
    const media = { schema: object({ scan: binary, photo: {} }), encoding: { photo: { contentType: "image/png" } } };
    const content = { "application/json": media, "multipart/form-data": media };
    const { sent } = await call(v3({ "/r": { post: { requestBody: { content } } } }), { photo: "aGk=" });
    expect(sent.text).toContain('filename="photo"\r\nContent-Type: image/png\r\n\r\nhi\r\n');
  });

  test("2.0's form fields are multipart only with a file", async () => {
    const fields = (type: string) => v2({ "/r": { post: { parameters: [{ name: "f", in: "formData", type }] } } });
    expect((await call(fields("string"), { f: "aGk=" })).sent.text).toBe("f=aGk%3D");
    const form = await formOf((await call(fields("file"), { f: "aGk=" })).sent);
    expect(await (form.get("f") as File).text()).toBe("hi");
  });

  test("raw bytes and text", async () => {
    const upload = posting(binary, {}, "image/png");
    const { sent } = await call(upload, { body: bytes.toBase64() });
    expect([sent.headers.get("content-type"), sent.bytes]).toEqual(["image/png", bytes]);
    expect((await call(upload, { body: "/tmp/photo.png" })).text).toContain("body: must be base64");
    expect((await call(posting(object({ a: string }), {}, "application/xml"), { body: "<a/>" })).sent.text).toBe(
      "<a/>",
    );
  });

  test("JSON is chosen from several media types, to send and to accept", async () => {
    const types = ["application/xml", "application/json;odata.metadata=full", "application/json"];
    const content = Object.fromEntries(types.map((type) => [type, { schema: object({ a: string }) }]));
    const { sent } = await call(v3({ "/r": { post: { requestBody: { content }, responses: { 200: { content } } } } }), {
      a: "1",
    });
    expect([sent.headers.get("content-type"), sent.headers.get("accept")]).toEqual([
      "application/json",
      "application/json, */*;q=0.5",
    ]);
  });
});

describe("replies", () => {
  const answered = async (body: BodyInit | null, type: string, status = 200) =>
    (await call(getting("/file"), {}, () => new Response(body, { status, headers: { "content-type": type } }))).result;

  test("text is as the API wrote it", async () => {
    const text = '{"id":9007199254740993,"note":null}';
    expect(await answered(text, "application/json")).toEqual({ content: [{ type: "text", text }] });
    expect((await answered(Buffer.from([0xe9]), "text/csv; charset=iso-8859-1")).content[0].text).toBe("é");
    expect((await answered(null, "text/plain", 204)).content[0].text).toBe("HTTP 204 No Content");
  });

  test("images are images, and other bytes a resource", async () => {
    const data = bytes.toBase64();
    expect((await answered(bytes, "image/png")).content).toEqual([{ type: "image", data, mimeType: "image/png" }]);
    expect((await answered(bytes, "application/zip")).content).toEqual([
      { type: "resource", resource: { uri: "download:///file", mimeType: "application/zip", blob: data } },
    ]);
  });

  test("an error has its status and body, and no secret", async () => {
    expect(await answered('{"error":"bad key s3cret"}', "application/json", 401)).toEqual({
      content: [{ type: "text", text: 'HTTP 401 Unauthorized\n{"error":"bad key ****"}' }],
      isError: true,
    });
  });

  test("one past the limit is refused", async () => {
    await expect(answered(Buffer.alloc(2 ** 20 + 1), "text/plain")).rejects.toThrow("limit of 1 MiB");
  });
});

describe("what real documents mean", () => {
  const patch = (kind: string) => `application/${kind}-patch+json`;
  const apply = "application/apply-patch+yaml";
  const patching = (schema: object, ...types: string[]) =>
    v3({ "/r": { patch: { requestBody: { content: Object.fromEntries(types.map((type) => [type, { schema }])) } } } });
  const formats = [patch("json"), patch("merge"), patch("strategic-merge"), apply];
  const kubernetes = patching({ type: "object" }, ...formats);
  const fields = { spec: { replicas: 2 } };
  const operations = [{ op: "remove", path: "/spec/paused" }];

  test.each([
    ["an object for Kubernetes", kubernetes, { body: fields }, patch("strategic-merge")],
    ["a list for Kubernetes", kubernetes, { body: operations }, patch("json")],
    ["a chosen format", kubernetes, { body: fields, contentType: apply }, apply],
    [
      "a custom resource",
      patching({ type: "object" }, apply, patch("json"), patch("merge")),
      { body: fields },
      patch("merge"),
    ],
    [
      "2.0",
      v2({
        "/r": { patch: { consumes: formats, parameters: [{ in: "body", name: "body", schema: { type: "object" } }] } },
      }),
      { body: operations },
      patch("json"),
    ],
    ["JSON Patch alone", patching({ type: "object" }, patch("json")), { body: operations }, patch("json")],
    [
      "ASP.NET's class",
      patching(object({ operations: {}, contractResolver: {} }), patch("json")),
      { body: operations },
      patch("json"),
    ],
    [
      "JSON with a charset",
      patching({}, patch("json"), "application/json; charset=utf-8"),
      { body: fields },
      "application/json; charset=utf-8",
    ],
    ["AWS's JSON", patching({}, "application/x-amz-json-1.1"), { body: fields }, "application/x-amz-json-1.1"],
  ])("a body has the right media type: %s", async (_, document, args, mediaType) => {
    const { sent } = await call(document, args);
    expect([sent.headers.get("content-type"), JSON.parse(`${Buffer.from(sent.bytes)}`)]).toEqual([
      mediaType,
      args.body,
    ]);
  });

  test("a patch that does not fit its chosen format is not sent", async () => {
    const { sent, text } = await call(kubernetes, { body: fields, contentType: patch("json") });
    expect([sent, text]).toEqual([undefined, expect.stringContaining("takes a list of operations")]);
  });

  test("a merge patch may leave out a required field, and remove another", async () => {
    const document = patching(object({ name: string, note: string }, { required: ["name"] }), patch("merge"));
    expect(`${Buffer.from((await call(document, { note: null })).sent.bytes)}`).toBe('{"note":null}');
  });

  const form = "multipart/form-data";
  const base64 = bytes.toBase64();
  test.each([
    ["a bare file", posting(binary, {}, form), { file: base64 }],
    ["format: file", posting(object({ file: { type: "string", format: "file" } }), {}, form), { file: base64 }],
    [
      "a string with an encoding",
      posting(object({ file: string }), {}, form, { file: { contentType: "image/*" } }),
      { file: base64 },
    ],
    [
      "files under any name",
      posting(object({ n: string }, { additionalProperties: binary }), {}, form),
      { body: { n: "1", file: base64 } },
    ],
    [
      "a URL-encoded form",
      posting(object({ file: binary }), {}, "application/x-www-form-urlencoded"),
      { file: base64 },
    ],
  ])("a file is uploaded: %s", async (_, document, args) => {
    const file = (await formOf((await call(document, args)).sent)).get("file") as File;
    expect(Buffer.from(await file.arrayBuffer())).toEqual(bytes);
  });

  test("a string for any media type is sent as it is", async () => {
    const { sent } = await call(posting(string, {}, "*/*"), { body: "a b" });
    expect([sent.headers.get("content-type"), `${Buffer.from(sent.bytes)}`]).toEqual(["text/plain", "a b"]);
  });

  test("a header's default, a version and an only value are sent unless the caller gives another", async () => {
    const document = getting(
      "/r",
      { name: "Notion-Version", in: "header", required: true, schema: { default: "2022-06-28" } },
      { name: "X-Api-Version", in: "header", schema: { type: "integer", default: 3 } },
      { name: "X-Force", in: "header", schema: { enum: ["yes"] } },
      { name: "Accept", in: "header", schema: { default: "application/vnd.api.v3+json" } },
      { name: "api-version", in: "query", required: true, schema: { default: "7.1" } },
      { name: "comp", in: "query", required: true, schema: { enum: ["list"] } },
      { name: "limit", in: "query", schema: { default: 20 } },
    );
    const { target, headers } = (await call(document)).sent;
    expect(target).toBe("/r?api-version=7.1&comp=list");
    expect(["notion-version", "x-api-version", "x-force", "accept"].map((name) => headers.get(name))).toEqual([
      "2022-06-28",
      "3",
      null,
      "application/vnd.api.v3+json",
    ]);
    expect((await call(document, { "X-Api-Version": 4 })).sent.headers.get("x-api-version")).toBe("4");
  });
});
