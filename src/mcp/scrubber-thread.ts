import { serveTasks } from "../children/threads.ts";
import { type LongText, Scrubber } from "./scrubber.ts";

serveTasks(({ text, secrets }: LongText) => {
  const scrubbed = new Scrubber(JSON.parse(secrets)).text(text);
  return scrubbed === text ? undefined : scrubbed;
});
