import { existsSync, readFileSync } from "node:fs";
import { Failure } from "../../diagnostics/failure.ts";
import { writeAtomically } from "../../files/write.ts";

// WebCrypto, since loading node:crypto would be a tenth of a short command.
const algorithm = "AES-GCM";
const nonceBytes = 12;
const shortestKey = 32;

interface Key {
  text: string;
  imported?: Promise<CryptoKey>;
}

/**
 * The one place that encrypts. Keys are text, from `UIP_HUB_KEY` or else the key file; either holds two of them, the
 * new one first, while a rotation is under way.
 */
export class Keyring {
  readonly #fromEnvironment: string | undefined;
  /** What the file or the variable listed when it was last read. */
  #listed: string[] = [];
  /** Every key that has been read. If the file is deleted, these may be the last copies. */
  readonly #keys = new Map<string, Key>();

  constructor(
    readonly path: string,
    fromEnvironment = process.env.UIP_HUB_KEY,
  ) {
    this.#fromEnvironment = fromEnvironment || undefined;
    this.#read();
  }

  get isInFile(): boolean {
    return this.#fromEnvironment === undefined;
  }

  /** Newest first. */
  get ids(): string[] {
    this.#read();
    return this.#listed.map(idOf);
  }

  get newest(): string | undefined {
    return this.ids[0];
  }

  /** Makes a key, and saves it in front of the others. The one in use is saved too, even if the file has lost it. */
  add(inUse?: string): string {
    const text = Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString("base64url");
    this.#read();
    this.#save([...new Set([text, ...this.#listed, ...(inUse ? [this.textOf(inUse)] : [])])]);
    return idOf(text);
  }

  keepOnly(keyId: string): void {
    this.#save([this.textOf(keyId)]);
  }

  /** The key as a key file holds it. Throws if it is not here. */
  textOf(keyId: string): string {
    return this.#key(keyId).text;
  }

  /** `place` is authenticated too, so an encrypted value cannot be moved to another row. */
  async seal(keyId: string, place: string, value: unknown): Promise<string> {
    const iv = crypto.getRandomValues(new Uint8Array(nonceBytes));
    const options = { name: algorithm, iv, additionalData: Buffer.from(place) };
    const content = await crypto.subtle.encrypt(
      options,
      await this.#cipherKey(keyId),
      Buffer.from(JSON.stringify(value)),
    );
    return `${keyId}.${Buffer.concat([iv, new Uint8Array(content)]).toString("base64")}`;
  }

  async unseal<Value>(place: string, sealed: string): Promise<Value> {
    const [keyId = "", encoded = ""] = sealed.split(".");
    const bytes = Buffer.from(encoded, "base64");
    const options = { name: algorithm, iv: bytes.subarray(0, nonceBytes), additionalData: Buffer.from(place) };
    const content = await crypto.subtle.decrypt(options, await this.#cipherKey(keyId), bytes.subarray(nonceBytes));
    return JSON.parse(Buffer.from(content).toString());
  }

  #cipherKey(keyId: string): Promise<CryptoKey> {
    const key = this.#key(keyId);
    key.imported ??= crypto.subtle.importKey("raw", derive(key.text, "seal"), algorithm, false, ["encrypt", "decrypt"]);
    return key.imported;
  }

  #key(keyId: string): Key {
    // Another process may have rotated the key.
    if (!this.#keys.has(keyId)) this.#read();
    const key = this.#keys.get(keyId);
    if (key) return key;
    const source = this.isInFile ? this.path : "UIP_HUB_KEY";
    const problem =
      this.#listed.length === 0
        ? `The hub's key is missing: ${source} holds none`
        : `The key in ${source} is not this hub's`;
    throw new Failure("configuration_error", `${problem}, so its secrets cannot be read.`, {
      instructions: `Put the key with id ${keyId} back in ${this.isInFile ? `${this.path}, or in ` : ""}UIP_HUB_KEY. Nothing was changed.`,
    });
  }

  #read(): void {
    const listed = this.#fromEnvironment ?? (existsSync(this.path) ? readFileSync(this.path, "utf8") : "");
    const texts = listed.split(/[\s,]+/).filter(Boolean);
    if (texts.some((text) => text.length < shortestKey)) {
      throw new Failure(
        "configuration_error",
        `The key in ${this.isInFile ? this.path : "UIP_HUB_KEY"} is too short.`,
        {
          instructions: `A key is at least ${shortestKey} random characters, such as the output of 'openssl rand -base64 32'.`,
        },
      );
    }
    this.#listed = texts;
    for (const text of texts) this.#keys.set(idOf(text), this.#keys.get(idOf(text)) ?? { text });
  }

  #save(texts: string[]): void {
    writeAtomically(this.path, `${texts.join("\n")}\n`);
    this.#read();
  }
}

function idOf(text: string): string {
  return derive(text, "id").toString("hex", 0, 6);
}

function derive(text: string, purpose: "id" | "seal"): Buffer<ArrayBuffer> {
  return Buffer.from(new Bun.CryptoHasher("sha256", text).update(purpose).digest());
}
