export const LINE_LIMIT_BYTES = 64 * 1024 * 1024;
const NEWLINE = 10;

export interface LineSplitter {
  push(chunk: Uint8Array): void;
  /** Hands over a last line that has no newline. */
  end(): void;
}

/**
 * Turns chunks of bytes into blocks of whole lines, each block ending in a newline. Bytes are decoded only
 * then, so a character split between chunks survives. A line over `limit` is dropped.
 */
export function splitLines(
  onLines: (block: string) => void,
  { limit = LINE_LIMIT_BYTES, onTooLong = () => {} } = {},
): LineSplitter {
  let pending: Uint8Array[] = [];
  let pendingBytes = 0;

  function hold(part: Uint8Array): void {
    pendingBytes += part.length;
    if (pendingBytes > limit) pending = [];
    else if (part.length > 0) pending.push(Buffer.from(part));
  }

  function release(): void {
    if (pendingBytes > limit) onTooLong();
    else if (pendingBytes > 0) onLines(`${Buffer.concat(pending)}\n`);
    pending = [];
    pendingBytes = 0;
  }

  return {
    push(chunk) {
      const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
      const last = bytes.lastIndexOf(NEWLINE);
      let start = 0;
      if (last >= 0 && pendingBytes > 0) {
        start = bytes.indexOf(NEWLINE) + 1;
        hold(bytes.subarray(0, start - 1));
        release();
      }
      if (last >= start) onLines(bytes.toString("utf8", start, last + 1));
      hold(bytes.subarray(last + 1));
    },
    end: release,
  };
}
