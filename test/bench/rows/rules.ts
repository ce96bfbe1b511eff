import { startChangingServer } from "../../fixtures/changing-server.ts";
import { Session } from "../client.ts";
import { machineWithServer, serveHub } from "../gateways.ts";
import { compare, elapsedMs, interleave, within } from "../measure.ts";
import { callsPerSecond, warmUp } from "./calls.ts";

export async function rules() {
  await using stack = new AsyncDisposableStack();
  const text = megabyteOfRecords();
  const upstream = stack.use(
    startChangingServer([{ name: "records", reply: () => ({ content: [{ type: "text", text }] }) }]),
  );

  async function start(isGoverned: boolean) {
    const machine = stack.use(await machineWithServer());
    await machine.data(`agenthub mcp create remote --name records --uri ${upstream.url}`);
    for (const slug of isGoverned ? ["everything", "records"] : []) {
      await machine.data(`agenthub mcp-rules create --mcp ${slug} --tool 'delete_*' --action deny`);
      await machine.data(`agenthub mcp-rules create --mcp ${slug} --tool '*' --action limit --rate 10000000/m`);
      for (const validator of ["pii-detection", "secrets"]) {
        await machine.data(`agenthub mcp-guardrails create --mcp ${slug} --validator ${validator} --action redact`);
      }
    }
    const { session, address } = stack.use(await serveHub(machine));
    await warmUp(session);
    const { mcpUrl } = await machine.data("agenthub mcp get records");
    const records = await Session.open({ ...address, url: mcpUrl });
    const expected = isGoverned ? text.replace(/user\d+@example\.com/g, "[REDACTED:Email]") : text;
    const read = async () => {
      if ((await records.call("records")) !== expected) throw new Error("The records are not as expected.");
    };
    return { small: () => callsPerSecond(session), large: () => elapsedMs(read) };
  }

  const [plain, governed] = [await start(false), await start(true)];
  const rates = await interleave(9, { plain: plain.small, governed: governed.small });
  const times = await interleave(15, { plain: plain.large, governed: governed.large });
  return [
    compare("Tool calls under rules and guardrails", "calls/s", rates.governed, ["none", rates.plain], {
      atLeast: 0.7,
    }),
    within("What they add to a 1 MB result", "ms", times.governed - times.plain, 100),
  ];
}

/** JSON with ids, times, versions and hashes, and an email in every tenth record. */
function megabyteOfRecords() {
  const records: string[] = [];
  for (let length = 0, index = 0; length < 2 ** 20; index++) {
    const record = JSON.stringify({
      id: crypto.randomUUID(),
      updatedAt: new Date(1.7e12 + index * 61_001),
      version: `2.${index % 40}.1`,
      commit: Bun.CryptoHasher.hash("sha1", `${index}`, "hex"),
      path: `src/components/record_list/row-${index}.tsx`,
      title: "Keep the selection when the list is sorted again",
      author: index % 10 === 0 ? `user${index}@example.com` : `user${index}`,
    });
    records.push(record);
    length += record.length + 1;
  }
  return `[${records}]`;
}
