/** llhttp, the parser under `node:http`. Only what reading a response takes is declared. */
declare module "node:_http_common" {
  type ParseError = Error & { reason: string };

  export class HTTPParser {
    static readonly RESPONSE: number;
    static readonly kOnMessageBegin: 0;
    static readonly kOnHeaders: 1;
    static readonly kOnHeadersComplete: 2;
    static readonly kOnBody: 3;
    static readonly kOnMessageComplete: 4;
    0: () => void;
    /** Names and values in turn, if there are too many for one call or they span several reads. Also trailers. */
    1: (rawHeaders: string[]) => void;
    /** Returns 1 if no body follows whatever the headers say, and otherwise 0. */
    2: (
      major: number,
      minor: number,
      rawHeaders: string[] | undefined,
      method: undefined,
      url: undefined,
      status: number,
      statusText: string,
      isUpgrade: boolean,
      keepsAlive: boolean,
    ) => number;
    3: (chunk: Buffer) => void;
    4: () => void;
    initialize(kind: number, resource: object): void;
    execute(bytes: Buffer): number | ParseError;
    /** Says that the stream has ended, which completes a body of no stated length. */
    finish(): ParseError | undefined;
  }
}
