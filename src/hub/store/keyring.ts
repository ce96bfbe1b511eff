import { createCipheriv, createDecipheriv } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { Failure } from "../../system/failure.ts";
import { writeAtomically } from "../../system/files.ts";

const algorithm = "aes-256-gcm";
const nonceBytes = 12;
const tagBytes = 16;
const shortestKey = 32;

/**
 * The one place that encrypts. Keys are text, from `UIP_HUB_KEY` or else the key file; either holds two of them, the
 * new one first, while a rotation is under way.
 */
export class Keyring {
  readonly #fromEnvironment: string | undefined;
  #keys = new Map<string, { text: string; bytes: Buffer }>();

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
    return [...this.#keys.keys()];
  }

  get newest(): string | undefined {
    return this.ids[0];
  }

  /** Makes a key, and saves it in front of the others. */
  add(): string {
    const text = Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString("base64url");
    this.#read();
    this.#save([text, ...[...this.#keys.values()].map((key) => key.text)]);
    return derive(text).id;
  }

  keepOnly(keyId: string): void {
    this.#save([this.textOf(keyId)]);
  }

  /** The key as a key file holds it. Throws if it is not here. */
  textOf(keyId: string): string {
    return this.#key(keyId).text;
  }

  /** `rowId` is authenticated too, so that a sealed value cannot be moved to another row. */
  seal(keyId: string, rowId: string, value: unknown): string {
    const nonce = crypto.getRandomValues(new Uint8Array(nonceBytes));
    const cipher = createCipheriv(algorithm, this.#key(keyId).bytes, nonce).setAAD(Buffer.from(rowId));
    const content = [cipher.update(JSON.stringify(value), "utf8"), cipher.final()];
    return `${keyId}.${Buffer.concat([nonce, cipher.getAuthTag(), ...content]).toString("base64")}`;
  }

  open<Value>(rowId: string, sealed: string): Value {
    const dot = sealed.indexOf(".");
    const { bytes: key } = this.#key(sealed.slice(0, dot));
    const bytes = Buffer.from(sealed.slice(dot + 1), "base64");
    const decipher = createDecipheriv(algorithm, key, bytes.subarray(0, nonceBytes)).setAAD(Buffer.from(rowId));
    decipher.setAuthTag(bytes.subarray(nonceBytes, nonceBytes + tagBytes));
    return JSON.parse(
      Buffer.concat([decipher.update(bytes.subarray(nonceBytes + tagBytes)), decipher.final()]).toString(),
    );
  }

  #key(keyId: string): { text: string; bytes: Buffer } {
    // Another process may have rotated the key.
    if (!this.#keys.has(keyId)) this.#read();
    const key = this.#keys.get(keyId);
    if (key) return key;
    const source = this.isInFile ? this.path : "UIP_HUB_KEY";
    const problem =
      this.#keys.size === 0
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
    this.#keys = new Map(texts.map(derive).map(({ id, ...key }) => [id, key]));
  }

  #save(texts: string[]): void {
    writeAtomically(this.path, `${texts.join("\n")}\n`);
    this.#read();
  }
}

function derive(text: string): { id: string; text: string; bytes: Buffer } {
  const digest = (purpose: string): Buffer => new Bun.CryptoHasher("sha256", text).update(purpose).digest();
  return { id: digest("id").toString("hex", 0, 6), text, bytes: digest("seal") };
}
