// Finds secrets by their format, whatever they are called. It is a short table and not a library, because masking runs
// in every command and in the console. The `secrets` guardrail adds a library's findings to these.

/** In these URLs, the rest of the path is the secret. */
const webhookPrefixes = [
  String.raw`hooks\.slack(?:-gov)?\.com/(?:services|workflows|triggers)/`,
  String.raw`discord(?:app)?\.com/api/(?:v\d\d?/)?webhooks/`,
  String.raw`(?:webhook|outlook)\.office(?:365)?\.com/webhook(?:b2)?/`,
  String.raw`hooks\.zapier\.com/hooks/catch/`,
  String.raw`mcp\.zapier\.com/api/mcp/s/`,
  String.raw`hook\.\w{2,8}\.make\.com/`,
  String.raw`api\.telegram\.org/bot`,
].join("|");

/** Each starts at a word boundary. A repeat is bounded unless it ends its pattern, so a search takes linear time. */
const formats = {
  uip: String.raw`uip_[\w-]{43}`,
  github: String.raw`gh[pousr]_[A-Za-z\d]{20,}|github_pat_\w{22,}`,
  gitlab: String.raw`gl(?:pat|dt|rt|ptt|oas)-[\w.-]{20,}`,
  slack: String.raw`(?:xox[a-z]|xapp)-\d[\w-]{10,}`,
  openaiOrAnthropic: String.raw`sk-(?:(?:ant|proj|svcacct|admin|or|ak)-[\w-]{20,}|[A-Za-z\d]{20,})`,
  stripe: String.raw`[sr]k_(?:live|test)_[A-Za-z\d]{16,}|whsec_[A-Za-z\d+/]{24,}`,
  aws: String.raw`A[KS]IA[A-Z\d]{16}\b`,
  google: String.raw`AIza[\w-]{35}|GOCSPX-[\w-]{20,}|ya29\.[\w.-]{20,}`,
  sendgrid: String.raw`SG\.[\w-]{16,32}\.[\w-]{16,}`,
  atlassian: String.raw`ATATT3[\w=-]{20,}`,
  pypi: String.raw`pypi-AgE[\w-]{20,}`,
  databricks: String.raw`dapi[a-f\d]{32}`,
  /** npm, Hugging Face, Groq, Replicate, Notion, Linear, Supabase, Shopify, DigitalOcean and Grafana. */
  underscored: String.raw`(?:npm|hf|gsk|r8|ntn|secret|lin_api|sbp|shp(?:at|ss|ca)|do[opr]_v1|glsa)_[A-Za-z\d]{30,}\w*`,
  /** xAI, Perplexity, Tavily and Firecrawl. */
  hyphenated: String.raw`(?:xai|pplx|tvly(?:-dev|-prod)?|fc)-[A-Za-z\d]{30,}`,
  /** Figma, Docker, Sentry and Vault. */
  others: String.raw`(?:figd_|dckr_pat_|sntry[su]_|hvs\.)[\w-]{24,}`,
  jwt: String.raw`eyJ[\w-]{8,500}\.eyJ[\w.-]{16,}`,
  bearer: String.raw`Bearer [\w.~+/=-]{20,}`,
  /** Headers before the body, such as `Proc-Type`, may have hyphens. */
  privateKey: String.raw`BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----[^-"]*(?:-[^-"]+){0,20}`,
  webhook: String.raw`(?:${webhookPrefixes})[\w@:/-]{8,}`,
  urlPassword: String.raw`://[^\s/:@"]{0,100}:[^\s/@"*$]{1,200}@`,
};

let anyFormat: RegExp | undefined;
let webhookPath: RegExp | undefined;

/** The parts of a text that have the format of a well-known key, a private key or a webhook's URL. */
export function credentialsIn(text: string): string[] {
  return credentialMatches(text).map(([match]) => match);
}

export function credentialMatches(text: string): RegExpExecArray[] {
  anyFormat ??= new RegExp(String.raw`\b(?:${Object.values(formats).join("|")})`, "g");
  const matches: RegExpExecArray[] = [];
  for (let match = anyFormat.exec(text); match; match = anyFormat.exec(text)) matches.push(match);
  return matches;
}

export function holdsCredential(text: string): boolean {
  return credentialsIn(text).length > 0;
}

/** Where the secret part of a webhook's path starts. Undefined for any other URL. */
export function webhookSecretStart(host: string, path: string): number | undefined {
  webhookPath ??= new RegExp(`^(?:[^/]*\\.)?(?:${webhookPrefixes})`, "i");
  const prefix = webhookPath.exec(host + path)?.[0];
  return prefix === undefined ? undefined : prefix.length - host.length;
}
