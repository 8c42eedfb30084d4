import type { Bytes } from "./transport.js";

/** The start of a character without its end, in text that has one character for each byte. */
const UNFINISHED = /(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})(?![\x80-\xbf])/g;

/** UTF-8 in pieces. Like the server, it gives U+FFFD for each byte that is not part of a character. */
export class Decoder {
  private readonly decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  private pending = "";

  /** Takes what `atob` gives. */
  decode(binary: string): string {
    const joined = this.pending + binary;
    this.pending = "";
    const whole = joined.replace(UNFINISHED, (start: string, at: number) => {
      // TextDecoder would give one U+FFFD for all of these bytes.
      if (at + start.length < joined.length) return "\xff".repeat(start.length);
      this.pending = start;
      return "";
    });
    return this.decoder.decode(bytesOf(whole));
  }

  /** What is left if no more comes. */
  rest(): string {
    return "\ufffd".repeat(this.pending.length);
  }
}

/** Takes what `atob` gives. */
export function bytesOf(binary: string): Bytes {
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}
