import { afterAll, beforeAll, expect } from "bun:test";
import { serveThreeTools } from "../../fixtures/three-tools.ts";
import { Machine, type Ran } from "../../support/uip.ts";

/** One machine with an embedded hub, and one upstream, for all the tests of a file. */
export function hubForAll() {
  const world = {} as { uip: Machine; upstream: ReturnType<typeof serveThreeTools> };
  beforeAll(async () => {
    world.uip = await Machine.withHub();
    world.upstream = serveThreeTools();
  });
  afterAll(async () => {
    world.upstream[Symbol.dispose]();
    await world.uip[Symbol.asyncDispose]();
  });
  return world;
}

/** Asserts a ValidationError whose message holds `text`, and gives its envelope. */
export function refused({ exitCode, envelope }: Ran, text: string | RegExp) {
  expect(envelope.Message).toMatch(text);
  expect([envelope.Result, exitCode]).toEqual(["ValidationError", 3]);
  return envelope;
}

export const body = (payload: unknown) => `--body '${JSON.stringify(payload)}'`;

export const column = ({ items }: { items: any[] }, key: string) => items.map((item) => item[key]);

/** A new folder, as the flag that names it. */
export async function newFolder(uip: Machine, name: string) {
  await uip.data(`or folders create ${name}`);
  return `--folder-path ${name}`;
}

/** A process that is never run. */
export async function newProcess(uip: Machine, name: string, flags = "--category automation") {
  return (await uip.data(`or processes create ${name} --command /bin/cat ${flags}`)).Key as string;
}
