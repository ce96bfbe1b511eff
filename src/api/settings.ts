import * as v from "valibot";
import { fields, text } from "./schema.ts";

const limit = (max: number): v.GenericSchema<number> =>
  v.pipe(v.number(), v.integer("must be a whole number."), v.minValue(1), v.maxValue(max));

const settings = fields({
  maxMessageBytes: limit(2 ** 28),
  maxDocumentBytes: limit(2 ** 28),
  maxNesting: limit(2000),
  maxSessions: limit(10_000_000),
  maxChildren: limit(100_000),
  idleChildSeconds: limit(604_800),
  silentCallSeconds: limit(604_800),
  editorHosts: v.array(text(1, 255)),
  allowedOrigins: v.array(text(1, 255)),
});

export type HubSettings = v.InferOutput<typeof settings>;

export const settingsChange = v.partial(settings);

export const defaultSettings: HubSettings = {
  maxMessageBytes: 32 * 2 ** 20,
  maxDocumentBytes: 32 * 2 ** 20,
  maxNesting: 256,
  maxSessions: 10_000,
  maxChildren: 200,
  idleChildSeconds: 600,
  silentCallSeconds: 600,
  editorHosts: [],
  allowedOrigins: [],
};

export const settingDescriptions: Record<keyof HubSettings, string> = {
  maxMessageBytes: "The largest MCP message",
  maxDocumentBytes: "The largest OpenAPI document",
  maxNesting: "How deep JSON may nest",
  maxSessions: "How many MCP sessions may be open",
  maxChildren: "How many children may run; the longest idle makes room",
  idleChildSeconds: "How long an unused child lives",
  silentCallSeconds: "How long a call may go without a reply or progress",
  editorHosts: "Loopback or private hosts that editors may point the hub at",
  allowedOrigins: "Web origins, besides the hub's own, whose pages may call it",
};
