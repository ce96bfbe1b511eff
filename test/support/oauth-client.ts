import { consentRoutes } from "../../src/api/routes/consent.ts";
import { restClient } from "./rest.ts";

type Fields = Record<string, string | undefined>;

const encode = (fields: Fields) => new URLSearchParams(JSON.parse(JSON.stringify(fields)));

/** An OAuth client of a hub, with nothing between a test and the wire. It never follows a redirect. */
export class RawOAuthClient {
  readonly verifier = crypto.randomUUID().repeat(2);

  constructor(
    readonly hub: string,
    readonly id: string,
    readonly redirect = "http://127.0.0.1/callback",
  ) {}

  static async register(hub: string, metadata: object = {}) {
    const body = JSON.stringify({ client_name: "Raw", redirect_uris: ["http://127.0.0.1/callback"], ...metadata });
    const registered = await (await fetch(`${hub}/oauth/register`, { method: "POST", body })).json();
    return Object.assign(new RawOAuthClient(hub, registered.client_id, registered.redirect_uris?.[0]), { registered });
  }

  /** The query of an authorization request. */
  request(fields: Fields) {
    const pkce = { code_challenge: Bun.SHA256.hash(this.verifier, "base64url"), code_challenge_method: "S256" };
    return `${encode({ response_type: "code", client_id: this.id, redirect_uri: this.redirect, ...pkce, ...fields })}`;
  }

  authorize(fields: Fields) {
    return fetch(`${this.hub}/oauth/authorize?${this.request(fields)}`, { redirect: "manual" });
  }

  /** Consents as the holder of a token, as the console's page does, and returns where the browser would go. */
  async consent(token: string, fields: Fields) {
    const { data } = restClient(this.hub, token);
    const request = this.request(fields);
    const { choices } = await data(consentRoutes.read, { query: { request } });
    return new URL((await data(consentRoutes.answer, { body: { request, allow: choices[0].scope } })).location);
  }

  async code(token: string, resource: string) {
    return (await this.consent(token, { resource })).searchParams.get("code")!;
  }

  async post(path: string, fields: Fields, headers = {}) {
    const response = await fetch(path, { method: "POST", headers, body: encode({ client_id: this.id, ...fields }) });
    return { status: response.status, ...(await response.json()) };
  }

  redeem(code: string, fields: Fields = {}, hub = this.hub) {
    const own = { code, code_verifier: this.verifier, redirect_uri: this.redirect };
    return this.post(`${hub}/oauth/token`, { grant_type: "authorization_code", ...own, ...fields });
  }

  refresh(refresh_token: string, fields: Fields = {}, hub = this.hub) {
    return this.post(`${hub}/oauth/token`, { grant_type: "refresh_token", refresh_token, ...fields });
  }

  async signIn(token: string, resource: string) {
    return this.redeem(await this.code(token, resource));
  }
}
