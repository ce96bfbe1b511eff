import { expect, test } from "bun:test";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { examplesIn, Reader } from "../support/manual.ts";
import { executable, Machine } from "../support/uip.ts";

test("every command in the installed skill works", async () => {
  await using reader = new Reader();
  const { files } = await reader.data("skills install --agent claude");
  const skill = readFileSync(files[0], "utf8");
  expect(files).toEqual([join(reader.directory, ".claude/skills/uip/SKILL.md")]);
  expect(Bun.YAML.parse(skill.split("---")[1]!)).toEqual({ name: "uip", description: expect.any(String) });
  expect(skill).toContain(executable);
  // One shell for all of them, since the first exports a variable.
  const scripts = examplesIn(skill).map(({ script }) => script);
  expect(await reader.follow({ script: scripts.join(""), shown: [] })).toMatch(
    /Echo: hello.*sum of 1 and 2 is 3.*HELLO/s,
  );
}, 60_000);

test("the skill goes to the agents that are there, and an edited one is replaced only with --force", async () => {
  await using machine = new Machine();
  expect((await machine.run("skills install")).envelope.Instructions).toContain("--agent");
  expect(await machine.data("skills install --skip-if-no-agent")).toEqual({ files: [] });
  for (const folder of [".cursor", ".codex"]) mkdirSync(join(machine.directory, folder));
  const { files } = await machine.data("skills install");
  expect(files).toEqual([".agents", ".cursor"].map((folder) => join(machine.directory, folder, "skills/uip/SKILL.md")));
  await machine.data("skills install");

  writeFileSync(files[1], "my notes");
  expect((await machine.run("skills install")).envelope.Instructions).toContain("--force");
  expect(readFileSync(files[1], "utf8")).toBe("my notes");
  await machine.data("skills install --force");
  expect(readFileSync(files[1], "utf8")).toBe(readFileSync(files[0], "utf8"));

  const project = await machine.data("skills install --agent copilot --local");
  expect(project.files).toEqual([join(machine.directory, ".github/skills/uip/SKILL.md")]);
  expect(readFileSync(project.files[0], "utf8")).not.toContain(executable);
});
