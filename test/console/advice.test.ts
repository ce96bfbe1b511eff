import { expect, test } from "bun:test";
import { withoutCommands } from "../../src/console/ui/advice.ts";

test.each([
  ["Revoke some with 'uip hub token revoke'.", "Revoke some on the Tokens page."],
  ["Revoke some in the console, or with 'uip hub token revoke'.", "Revoke some on the Tokens page."],
  ["Change its value with: uip or assets update 7 <value>", "Change its value on the Assets page."],
  ["Choose fewer operations with --filter.", "Choose fewer operations with “Filters”."],
  ["See 'uip or jobs list'. A job is kept for 30 days.", "A job is kept for 30 days."],
  ["Check --tls-cert and --tls-key.", ""],
  ["Run 'uip hub relay --allow db' there.", "Run 'uip hub relay --allow db' there."],
])("advice in the console's words: %s", (advice, shown) => {
  expect(withoutCommands(advice)).toBe(shown);
});
