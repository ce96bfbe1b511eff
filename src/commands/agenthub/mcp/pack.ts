import { resolve } from "node:path";
import { defineCommand } from "../../../cli/command.ts";
import { Failure, messageOf } from "../../../diagnostics/failure.ts";
import { writeAtomically } from "../../../files/write.ts";
import { binFlag } from "./package-input.ts";

export default defineCommand({
  meta: {
    description: "Make an .mcpb bundle of an npm package",
    details:
      "The bundle holds every dependency, so 'add' and 'upgrade --file' take it on a machine with no network. " +
      "It needs no login and no Node, and runs no install script.",
  },
  effect: "writes",
  code: "AgentHubMcpPack",
  args: {
    package: { type: "positional", required: true, description: "An npm package: name[@version]" },
    out: { type: "string", required: true, valueHint: "file", description: "The bundle to write" },
    platform: { type: "string", description: "Where it will run, such as linux-x64 (default: this machine's)" },
    ...binFlag,
  },
  examples: ["uip agenthub mcp pack @modelcontextprotocol/server-memory --out memory.mcpb --platform linux-x64"],
  async run(invocation) {
    const { package: spec, out, platform, bin: program } = invocation.args;
    if (!/\.mcpb$/i.test(out)) {
      throw new Failure("invalid_argument", "--out must end in .mcpb.", {
        instructions: "That is how 'add' knows it.",
      });
    }
    const { pack } = await import("../../../packages/pack.ts");
    const { scratchDirectory } = await import("../../../client/packages/deliver.ts");
    await using scratch = await scratchDirectory();
    const { file: packed, ...facts } = await pack({ spec, program, platform, scratch: scratch.path }, invocation);
    const file = resolve(out);
    const bytes = await Bun.file(packed).bytes();
    try {
      writeAtomically(file, bytes, 0o644);
    } catch (error) {
      throw new Failure("invalid_argument", `Cannot write ${file}: ${messageOf(error)}.`);
    }
    const sha256 = Bun.CryptoHasher.hash("sha256", bytes, "hex");
    return {
      data: { file, ...facts, bytes: bytes.length, sha256 },
      instructions: `On the other machine, run 'uip agenthub mcp add ${out} --sha256 ${sha256}'.`,
    };
  },
});
