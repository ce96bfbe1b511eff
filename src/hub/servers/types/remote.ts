import type { remote } from "../../../api/server-types/remote.ts";
import type { FieldsOf } from "../../../api/server-types/server-type.ts";
import { approveUrls, credentialedFetch, type Destination } from "../../outbound/destination.ts";
import type { Upstream } from "./server-type.ts";

type Fields = FieldsOf<typeof remote>;

export default {
  async settle({ hub, caller, fields, stored }) {
    const before = stored && { ...stored.settings, urls: [stored.settings.uri] };
    const trustedHosts = await approveUrls(hub, caller, "uri", { ...fields, urls: [fields.uri] }, before);
    return { settings: { ...fields, trustedHosts } };
  },

  async reach({ hub, server, caller }) {
    const { uri } = server.settings;
    return { via: "http", url: uri, ...(await credentialedFetch(hub, caller, server, server.settings, [uri])) };
  },
} satisfies Upstream<Fields, Fields & Destination>;
