import { expect, test } from "bun:test";
import fc from "fast-check";
import { parse } from "jsonc-parser";
import { setMember } from "../../../src/client/desktop/json-edit.ts";

const add = (text) => setMember(text, ["servers", "uip"], { command: "uip" });

test("a comment stays with the member that it follows, which keeps its layout", () => {
  expect(add('{\n    "servers": {\n        "a": {"args":[1,2]} // mine, all mine\n    }\n}\n')).toBe(
    '{\n    "servers": {\n        "a": {"args":[1,2]}, // mine, all mine\n        "uip": {\n            "command": "uip"\n        }\n    }\n}\n',
  );
});

test("tabs, CRLF and a trailing comma are followed", () => {
  expect(add('{\r\n\t"inputs": [],\r\n}')).toBe(
    '{\r\n\t"inputs": [],\r\n\t"servers": {\r\n\t\t"uip": {\r\n\t\t\t"command": "uip"\r\n\t\t}\r\n\t}\r\n}',
  );
});

test("an empty object opens up", () => {
  expect(add("{}\n")).toBe('{\n  "servers": {\n    "uip": {\n      "command": "uip"\n    }\n  }\n}\n');
});

test("replacing touches the value alone", () => {
  expect(add('{"servers": {/* a */ "uip": 1 /* b */, "z": 1e3}}')).toBe(
    '{"servers": {/* a */ "uip": {\n  "command": "uip"\n} /* b */, "z": 1e3}}',
  );
});

test("however a file is laid out, adding only inserts, and gives the right value", () => {
  const gap = fc
    .array(fc.constantFrom(" ", "\t", "\n", "\r\n", "// a, } \n", '/* ", } */'), { maxLength: 3 })
    .map((parts) => parts.join(""));
  const object = (members) =>
    fc
      .tuple(members, fc.array(gap, { minLength: 20, maxLength: 20 }), fc.boolean())
      .map(([pairs, gaps, trailingComma]: any) => {
        const written = pairs.map(([key, value]) => `${gaps.pop()}"${key}"${gaps.pop()}:${value}${gaps.pop()}`);
        return `{${written.join(",")}${trailingComma && pairs.length > 0 ? "," : ""}${gaps.pop()}}`;
      });
  const plain = [
    ["a", '"// }"'],
    ["b", "[1,]"],
  ];
  const config = object(fc.subarray(plain)).chain((servers) =>
    object(fc.shuffledSubarray([...plain, ["servers", servers]])),
  );

  fc.assert(
    fc.property(config, (before) => {
      const after = add(before);
      const errors = [];
      const old = parse(before);
      expect(parse(after, errors, { allowTrailingComma: true })).toEqual({
        ...old,
        servers: { ...old.servers, uip: { command: "uip" } },
      });
      expect(errors).toEqual([]);
      let kept = 0;
      for (const character of after) if (character === before[kept]) kept++;
      expect(kept).toBe(before.length);
    }),
    { seed: 1, numRuns: 500 },
  );
});
