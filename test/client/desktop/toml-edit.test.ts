import { expect, test } from "bun:test";
import { parseToml, removeMember, setMember } from "../../../src/client/desktop/toml-edit.ts";

const layouts = {
  tables:
    '# Mine\n[s.a] # A\nurl = "u" # why\nkeep = 1\n\n[s.a.headers]\nX = "1"\n\n[s.a.env]\nK = "v"\n[z]\ny = """\n[s.a]\n"""',
  "CRLF and indents": '# Mine\r\n[s."a"]\r\n  url = "u"\r\n  keep = 1\r\n  headers.X = "1"\r\n  env = { K = "v" }\r\n',
  "dotted keys": '# Mine\ns.a.url = "u"\ns.a.keep = 1\ns.a.headers.X = "1"\ns.a.env.K = "v"\n',
  "inline entries": '# Mine\n[s]\na = { url = "u", keep = 1, env = { K = "v" }, headers = { X = "1" } }\n',
  "an inline section": '# Mine\ns = { a = { headers.X = "1", keep = 1, env.K = "v", url = "u" } }',
};

test.each(Object.entries(layouts))("edits to %s give the right value, and keep the comments", (_, before) => {
  let text = setMember(before, ["s", "a", "command"], 'C:\\"é".exe');
  text = setMember(text, ["s", "a", "env", "HOME"], "/h");
  text = removeMember(removeMember(text, ["s", "a", "url"]), ["s", "a", "headers"]);
  text = setMember(text, ["s", "b.c"], { args: ["x"], env: { A: "1" } });
  expect(Bun.TOML.parse(text)).toEqual({
    ...Bun.TOML.parse(before),
    s: { a: { keep: 1, command: 'C:\\"é".exe', env: { K: "v", HOME: "/h" } }, "b.c": { args: ["x"], env: { A: "1" } } },
  });
  expect(text.match(/#.*/g)).toEqual(before.match(/#.*/g));
  if (before.includes("\r")) expect(text).not.toMatch(/[^\r]\n/);
});

test.each([
  ['a = 1\nb = "C:\\Users"', "backslash"],
  ["a = 1\n```", "code fence"],
  ["a = 1\nb\u00a0= 2", "no-break space"],
  ["a = 1\nb = 2\rc = 3", "line ends"],
])("the mistake in %j is reported with its line and cause", async (text, cause) => {
  await expect(Promise.try(parseToml, text, "config.toml")).rejects.toMatchObject({
    message: expect.stringMatching(/^config\.toml\D*2\b.*not valid TOML/),
    details: { instructions: expect.stringContaining(cause) },
  });
});
