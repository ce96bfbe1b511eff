import * as v from "valibot";
import { fields } from "./schema.ts";

const limit = (max: number): v.GenericSchema<number> =>
  v.pipe(v.number(), v.integer("must be a whole number."), v.minValue(1), v.maxValue(max));

const host = v.pipe(
  v.string(),
  v.regex(
    /^(?:[\w.-]{1,255}|\[?[\da-f]*:[\da-f]*:[\da-f:.]*\]?)$/i,
    "must be a host name or address, with no scheme or port.",
  ),
);

const origin = v.pipe(
  v.string(),
  v.check((value) => URL.parse(value)?.origin === value, "must be an origin, such as https://app.example.com."),
);

/** The most that `maxNesting` can be. */
export const deepestNesting = 2000;

const settings = fields({
  maxMessageBytes: limit(2 ** 28),
  maxDocumentBytes: limit(2 ** 28),
  maxNesting: limit(deepestNesting),
  maxBytesInFlight: limit(2 ** 40),
  maxBodySeconds: limit(604_800),
  maxSessions: limit(10_000_000),
  maxChildren: limit(100_000),
  idleChildSeconds: limit(604_800),
  silentCallSeconds: limit(604_800),
  approvalWaitSeconds: limit(3600),
  editorHosts: v.array(host),
  allowedOrigins: v.array(origin),
});

export type HubSettings = v.InferOutput<typeof settings>;

export const settingsChange = v.partial(settings);

export const defaultSettings: HubSettings = {
  maxMessageBytes: 32 * 2 ** 20,
  maxDocumentBytes: 32 * 2 ** 20,
  maxNesting: 256,
  maxBytesInFlight: 96 * 2 ** 20,
  maxBodySeconds: 300,
  maxSessions: 10_000,
  maxChildren: 200,
  idleChildSeconds: 600,
  silentCallSeconds: 600,
  approvalWaitSeconds: 45,
  editorHosts: [],
  allowedOrigins: [],
};

export const settingDescriptions: Record<keyof HubSettings, string> = {
  maxMessageBytes: "The largest MCP message",
  maxDocumentBytes: "The largest OpenAPI document",
  maxNesting: "How deep JSON may nest",
  maxBytesInFlight: "How much of requests and unread replies the hub holds at once",
  maxBodySeconds: "How long a request's body may take to arrive",
  maxSessions: "How many MCP sessions may be open",
  maxChildren: "How many children may run; the longest idle makes room",
  idleChildSeconds: "How long an unused child lives",
  silentCallSeconds: "How long a call may go without a reply or progress",
  approvalWaitSeconds: "How long a held call waits before it returns 'waiting for approval'",
  editorHosts: "Loopback or private hosts that editors may point the hub at",
  allowedOrigins: "Web origins, besides the hub's own, whose pages may call it",
};

export const settingNames = Object.keys(defaultSettings) as (keyof HubSettings)[];
