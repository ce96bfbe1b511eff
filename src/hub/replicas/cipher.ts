import { createCipheriv, createDecipheriv, hkdfSync, timingSafeEqual } from "node:crypto";

const algorithm = "aes-256-gcm";
const tagBytes = 16;

export function randomText(): string {
  return Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString("base64url");
}

/**
 * Proves knowledge of a replica's secret. A replay opens a connection, but cannot read or write its encrypted frames.
 */
export function handshake(secret: string, nonce: string): string {
  return `${nonce}.${new Bun.CryptoHasher("sha256", secret).update(`handshake ${nonce}`).digest("base64url")}`;
}

/** The nonce in a handshake. Undefined unless the handshake was made with this secret. */
export function nonceIn(secret: string, received: string): string | undefined {
  const [nonce = ""] = received.split(".");
  const [expected, given] = [Buffer.from(handshake(secret, nonce)), Buffer.from(received)];
  return expected.length === given.length && timingSafeEqual(expected, given) ? nonce : undefined;
}

/**
 * Encrypts one direction of a connection. Its key comes from the secret and a nonce of each end, and its frames are
 * counted, so none can be changed, dropped, repeated or moved to another connection unnoticed.
 */
export class FrameCipher {
  readonly #key: Buffer;
  #count = 0n;

  constructor(secret: string, senderNonce: string, receiverNonce: string, sender: "dialler" | "listener") {
    this.#key = Buffer.from(hkdfSync("sha256", secret, `${senderNonce}.${receiverNonce}`, sender, 32));
  }

  seal(frame: Uint8Array): Buffer {
    const cipher = createCipheriv(algorithm, this.#key, this.#nextIv());
    return Buffer.concat([cipher.update(frame), cipher.final(), cipher.getAuthTag()]);
  }

  /** Undefined unless it is the next frame that the other end encrypted. */
  open(sealed: Buffer): Buffer | undefined {
    const decipher = createDecipheriv(algorithm, this.#key, this.#nextIv(), { authTagLength: tagBytes });
    try {
      decipher.setAuthTag(sealed.subarray(-tagBytes));
      return Buffer.concat([decipher.update(sealed.subarray(0, -tagBytes)), decipher.final()]);
    } catch {
      return undefined;
    }
  }

  #nextIv(): Buffer {
    const iv = Buffer.alloc(12);
    iv.writeBigUInt64BE(this.#count++);
    return iv;
  }
}
