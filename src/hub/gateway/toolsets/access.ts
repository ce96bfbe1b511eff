import { chooser } from "../../../api/toolset.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import type { Call } from "../../../mcp/call.ts";
import type { Backend, Send, SessionIdentity } from "../../../mcp/downstream/server-access.ts";
import { failureReply } from "../../../mcp/failures.ts";
import { Json } from "../../../mcp/json.ts";
import { errorCodes, errorReply, type Limits, type Reply } from "../../../mcp/message.ts";
import { withoutTasks } from "../../../mcp/revisions.ts";
import type { Caller, CallerId } from "../../access/caller.ts";
import type { McpAddress } from "../../access/scope.ts";
import type { Hub } from "../../hub.ts";
import { toolsetBySlug } from "../../registry/toolsets.ts";
import { InactiveServer } from "../binding.ts";
import type { Pool } from "../pool.ts";
import { PooledServer } from "../pooled-server.ts";
import { GatewayAccess, type UrlAccess } from "../server-access.ts";
import { logTurnedAway } from "../turned-away.ts";
import { ToolsetBackend } from "./backend.ts";
import type { CatalogReader } from "./catalog-reader.ts";
import type { Feed, Feeds } from "./feeds.ts";
import { findSelection, type Listing, listingAt, type Selection } from "./listing.ts";
import { callReadOnlyToolName, callToolName, mayBeShortened, searchToolName, splitName } from "./names.ts";
import type { Located } from "./resources.ts";
import { nestedArguments, toolError } from "./search-mode.ts";
import { onlyReads } from "./stored-tools.ts";

/** What toolsets need of the gateway. */
export interface ToolsetServices {
  hub: Hub;
  pool: Pool;
  feeds: Feeds;
  catalogs: CatalogReader;
  /** The access that a request to that URL would get. */
  accessTo(caller: CallerId, address: McpAddress): Promise<UrlAccess>;
}

/** A request on its way to a server. */
interface ToolsetRequest {
  call: Call;
  send: Send;
  session?: SessionIdentity;
}

/** A tool or a prompt, with the name that its own server uses. */
interface MemberItem {
  member: GatewayAccess;
  name: string;
}

/**
 * One caller's access to a toolset or a whole folder. It only picks the server for a request, and hands the request to
 * the access that the caller has at that server's own URL.
 */
export class ToolsetAccess implements UrlAccess {
  readonly caller: Caller;
  readonly user: string;
  readonly owner: string;
  /** By slug, the servers that have been called. Like this access, they last until the revision rises. */
  readonly #called = new Map<string, { member: GatewayAccess; chooses(name: string): boolean }>();

  private constructor(
    private readonly services: ToolsetServices,
    private readonly address: McpAddress,
    private readonly selection: Selection,
  ) {
    this.caller = selection.caller;
    this.user = this.caller.userId;
    this.owner = `${selection.id} ${this.user}`;
  }

  /** Throws a Failure unless the caller may use the toolset now. */
  static async find(services: ToolsetServices, caller: CallerId, address: McpAddress): Promise<ToolsetAccess> {
    return new ToolsetAccess(services, address, await findSelection(services.hub.store, caller, address));
  }

  get limits(): Limits {
    return this.services.pool.limits;
  }

  async isAllowed(holder: Caller): Promise<boolean> {
    const { folderKey, slug } = this.address;
    if (!holder.may("use", folderKey)) return false;
    return (
      slug === undefined || (await toolsetBySlug(this.services.hub.store, folderKey, slug))?.id === this.selection.id
    );
  }

  keepsSessions(holder: Caller): Promise<boolean> {
    return this.isAllowed(holder);
  }

  call(call: Call, send: Send, session?: SessionIdentity): Promise<Reply> {
    const request = { call, send, session };
    switch (call.method) {
      case "tools/call":
        return this.#callTool(request);
      case "prompts/get":
        return this.#forwardForPrompt(request, call.params, (named) => named);
      case "resources/read":
        return this.#readResource(request);
      case "completion/complete":
        return this.#complete(request);
      default:
        return this.#answerLocally(request);
    }
  }

  async backend(session?: SessionIdentity): Promise<Backend> {
    await this.#feed(session).start();
    return this.#backend(session);
  }

  /** Its server is not known yet, so the call log names the URL, in a form that no server's slug has. */
  turnedAway(failure: Failure, method = "(unread)"): void {
    const { folderKey, slug } = this.address;
    const name = slug === undefined ? "(folder)" : `(toolset ${slug.toLowerCase()})`;
    const target = { id: this.selection.id, folderKey, slug: name, type: "toolset" };
    logTurnedAway(this.services.hub, { use: { caller: this.caller, target }, tool: method }, failure);
  }

  explain(error: unknown): Reply {
    return failureReply(this.services.hub.explain(error));
  }

  async #callTool(request: ToolsetRequest): Promise<Reply> {
    const { params } = request.call;
    const name = params.get("name")?.string ?? "";
    // The search tools work in every mode, since a client may not have noticed that `auto` has switched.
    if (name === searchToolName) return this.#answerLocally(request);
    if (name === callToolName || name === callReadOnlyToolName)
      return this.#callNested(request, name === callReadOnlyToolName);
    const item = await this.#calledTool(name, request.call);
    if (!item) return errorReply(errorCodes.invalidParams, `Unknown tool: ${name.slice(0, 200)}`);
    return this.#forward(item.member, request, params.with({ name: item.name, task: undefined }));
  }

  async #callNested(request: ToolsetRequest, mustOnlyRead: boolean): Promise<Reply> {
    const { params } = request.call;
    const name = params.get("arguments")?.get("name")?.string ?? "";
    const args = nestedArguments(params.get("arguments")?.get("arguments"));
    if (!args) return toolError("'arguments' must be an object.");
    // Read the definition before the server, so that a `readOnlyHint` that is added in between does not count.
    const listed = mustOnlyRead && (await this.#listing()).tool(name);
    const item = await this.#calledTool(name, request.call);
    if (!item) return toolError(`There is no tool '${name.slice(0, 200)}'. Find its name with ${searchToolName}.`);
    const server = listed && listed.ownName === item.name && (await this.#member(listed.slug))?.binding.server;
    if (mustOnlyRead && !(listed && server && onlyReads(server, listed)))
      return toolError(`'${name.slice(0, 200)}' is not marked read-only, and was not called. Use ${callToolName}.`);
    const nested = { ...request, call: { ...request.call, isNested: true } };
    return this.#forward(item.member, nested, params.with({ name: item.name, arguments: args, task: undefined }));
  }

  /** `reference` is the object with the prompt's name. `paramsWith` puts it back into the request once renamed. */
  async #forwardForPrompt(request: ToolsetRequest, reference: Json, paramsWith: (named: Json) => Json): Promise<Reply> {
    const name = reference.get("name")?.string ?? "";
    const item = await this.#named(name);
    if (!item) return errorReply(errorCodes.invalidParams, `Unknown prompt: ${name.slice(0, 200)}`);
    return this.#forward(item.member, request, paramsWith(reference.with({ name: item.name })));
  }

  /** The same for a resource or a template. */
  async #forwardForResource(
    request: ToolsetRequest,
    reference: Json,
    paramsWith: (named: Json) => Json,
  ): Promise<Reply> {
    const uri = reference.get("uri")?.string ?? "";
    const { resources } = await this.#listing();
    const [located, ...others] = resources.locate(uri);
    const member = located && (await this.#member(located.slug));
    if (!member) return errorReply(errorCodes.legacyResourceNotFound, "Resource not found.", { uri });
    if (others.length > 0) {
      const choices = [located, ...others].map((one) => resources.servedUri(one)).join(", ");
      return errorReply(errorCodes.invalidParams, `Several servers may have this resource. Ask for one of: ${choices}`);
    }
    const reply = await this.#forward(member, request, paramsWith(reference.with({ uri: located.uri })));
    return withAskedUri(reply, uri, located);
  }

  #readResource(request: ToolsetRequest): Promise<Reply> {
    return this.#forwardForResource(request, request.call.params, (named) => named);
  }

  #complete(request: ToolsetRequest): Promise<Reply> {
    const { params } = request.call;
    const ref = params.get("ref") ?? Json.empty;
    const withRef = (named: Json): Json => params.with({ ref: named });
    // Only the keys that are checked go on, since some servers would read `Name` as `name`.
    return ref.get("type")?.string === "ref/prompt"
      ? this.#forwardForPrompt(request, Json.of({ type: "ref/prompt", name: ref.get("name") }), withRef)
      : this.#forwardForResource(request, Json.of({ type: "ref/resource", uri: ref.get("uri") }), withRef);
  }

  #answerLocally({ call, send, session }: ToolsetRequest): Promise<Reply> {
    return send(call, this.#backend(session));
  }

  /** From here on, the request is one that was made to the member's own URL. */
  async #forward(member: GatewayAccess, { call, send, session }: ToolsetRequest, params: Json): Promise<Reply> {
    const { binding } = member;
    const sendAndFollow: Send = async (passed, backend) => {
      const reply = await send(passed, backend);
      if (backend instanceof PooledServer) this.services.catalogs.follow(binding, backend);
      return reply;
    };
    try {
      const reply = await member.call({ ...call, params, client: withoutTasksOf(call) }, sendAndFollow, session);
      if (!reply.result?.text.includes('"resource_link"')) return reply;
      return { result: (await this.#listing()).resources.withServedLinks(binding.server.slug, reply.result) };
    } catch (failure) {
      const error = member.explain(failure).error ?? Json.empty;
      return { error: error.with({ message: `${binding.server.slug}: ${error.get("message")?.string}` }) };
    }
  }

  async #calledTool(served: string, { client }: Call): Promise<MemberItem | undefined> {
    try {
      return await this.#tool(served);
    } catch (error) {
      if (!(error instanceof InactiveServer)) throw error;
      const tool = splitName(served)?.name ?? served;
      logTurnedAway(this.services.hub, { use: error.binding, tool, client: client.info }, error);
      throw error;
    }
  }

  /** Most names start with their slug, so most calls need no listing. */
  async #tool(served: string): Promise<MemberItem | undefined> {
    const plain = mayBeShortened(served) ? undefined : await this.#named(served);
    if (plain) return plain;
    const listing = await this.#listing();
    const tool = listing.tool(served) ?? listing.appTool(served);
    const member = tool && (await this.#member(tool.slug));
    return member ? { member, name: tool.ownName } : this.#named(served);
  }

  /**
   * Resolves `<slug>_<name>` without the stored tools, which may be out of date. The steps decide whether it may be
   * called.
   */
  async #named(served: string): Promise<MemberItem | undefined> {
    const { slug = "", name = "" } = splitName(served) ?? {};
    const called = this.#called.get(slug);
    const chooses = called?.chooses ?? chooser(this.selection.choice, slug);
    // Check the globs first, so that an error reveals nothing about an excluded server.
    if (!chooses(name)) return undefined;
    const member = called?.member ?? (await this.#member(slug));
    if (member && !called) this.#called.set(member.binding.server.slug, { member, chooses });
    return member && { member, name };
  }

  /** Throws a Failure that says why, if the folder has this server and the caller cannot use it. */
  async #member(slug: string): Promise<GatewayAccess | undefined> {
    if (!/^[\w-]{1,50}$/.test(slug)) return undefined;
    try {
      const access = await this.services.accessTo(this.caller, { folderKey: this.address.folderKey, slug });
      return access instanceof GatewayAccess ? access : undefined;
    } catch (error) {
      if (error instanceof Failure && error.code === "not_found") return undefined;
      throw error;
    }
  }

  readonly #listing = (): Promise<Listing> => listingAt(this.services.hub, this.caller, this.address);

  #backend(session?: SessionIdentity): Backend {
    return new ToolsetBackend(this.services.hub, this.#listing, this.#feed(session), this.selection.description);
  }

  #feed(session?: SessionIdentity): Feed {
    return this.services.feeds.feedFor(`${this.owner} ${this.caller.tokenId}`, session?.id, {
      versions: async () => (await this.#listing()).versions,
      serverOf: async (uri) => {
        const [located, other] = (await this.#listing()).resources.locate(uri);
        const member = located && !other && (await this.#member(located.slug));
        return member ? { ...located, subscribers: (await member.backend(session)).subscribers } : undefined;
      },
    });
  }
}

/** Hides the client's support for tasks: a task's id does not name its server, so a toolset could not route it. */
function withoutTasksOf({ client }: Call): Call["client"] {
  const { capabilities } = client;
  return capabilities.text.includes("tasks") ? { ...client, capabilities: withoutTasks(capabilities) } : client;
}

/** A resource's contents, under the URI that the caller used for it. */
function withAskedUri(reply: Reply, asked: string, { uri }: Located): Reply {
  const contents = asked === uri ? undefined : reply.result?.get("contents")?.items;
  if (!reply.result || !contents) return reply;
  const prefix = asked.slice(0, -uri.length);
  const renamed = contents.map((part) => part.with({ uri: prefix + (part.get("uri")?.string ?? uri) }));
  return { result: reply.result.with({ contents: renamed }) };
}
