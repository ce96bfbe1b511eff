import { expect, test } from "bun:test";
import { applyQuery } from "../../../src/hub/store/odata.ts";

const rows = [
  { Name: "Ana's and Bo's", Id: 10, At: "2026-01-02T00:00:00.000Z", connector: { key: "mcp" } },
  { Name: "Report", Id: 9, At: "2026-03-01T00:00:00.000Z", connector: { key: "a2a" } },
  { Name: "report (old)", Id: 100 },
];

test.each([
  ["Name eq 'REPORT'", [9]],
  ["Name eq 'Ana''s and Bo''s'", [10]],
  ["contains(Name, 'report') and Id gt 9", [100]],
  ["(contains(Name,'(old)')) and (Id ne 9)", [100]],
  ["connector/key eq 'mcp'", [10]],
  ["At gt 2026-02-01T00:00:00.000Z", [9]],
  ["At lt 2026-02-01T00:00:00.000Z", [10]],
  ["At eq null", [100]],
])("$filter=%s", ($filter, ids) => expect(applyQuery(rows, { $filter }).value.map(({ Id }) => Id)).toEqual(ids));

test("what is not understood is refused, not ignored", () => {
  for (const $filter of [
    "Id eq 9 or",
    "(Id eq 9",
    "Id in ()",
    "(".repeat(1000),
    "tolower(Name) eq 'r'",
    "Name eq 'open",
  ]) {
    expect(() => applyQuery(rows, { $filter })).toThrow("$filter");
  }
});

test("rows are sorted, then paged, and counted before paging", () => {
  expect(applyQuery(rows, { $orderby: "Id desc", $skip: 1, $top: 1 })).toEqual({
    "@odata.count": 3,
    value: [rows[0]!],
  });
});
