import { expect, test } from "bun:test";
import { parseAuthority } from "../../src/client/authority.ts";

test.each(
  [
    ["cloud.example.test", "https://cloud.example.test"],
    ["hub.example.test:8700/", "https://hub.example.test:8700"],
    ["localhost:8700", "http://localhost:8700"],
    [" HTTPS://Cloud.example.test/identity_ ", "https://cloud.example.test"],
    ["https://cloud.example.test/acme/identity_", "https://cloud.example.test", "acme"],
    ["https://cloud.example.test/acme/portal_/home", "https://cloud.example.test", "acme"],
    [
      "https://cloud.example.test/acme/My_Tenant/orchestrator_/?tid=1",
      "https://cloud.example.test",
      "acme",
      "My_Tenant",
    ],
  ].map(([typed, origin, organization, tenant]) => [typed, { origin, organization, tenant }]),
)("%s is understood", (typed, expected) => {
  expect(parseAuthority(typed, "--authority")).toEqual(expected);
});

test.each(["", "two words", "file:///etc", "https://me:hush@example.test"])(
  "%j is refused without being quoted",
  (typed) => {
    expect(() => parseAuthority(typed, "--authority")).toThrow(
      /^--authority must be an http or https URL, with no user name or password\.$/,
    );
  },
);
