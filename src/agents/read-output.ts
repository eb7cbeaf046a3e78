import { LOG_LIMIT_BYTES, openLog, outputTail } from "../process/output-log.ts";
import { LINE_LIMIT_BYTES, type LineSplitter, splitLines } from "../text/split-lines.ts";
import type { Emit, Reader } from "./adapter.ts";
import { redactor } from "./credentials.ts";

export interface AgentOutput extends Disposable {
  stdout: LineSplitter;
  stderr: LineSplitter;
  /** Flushes both streams, and returns the last of what was not an event: the place a failure is explained. */
  end(): string;
}

interface OutputOptions {
  transcript: string;
  emit: Emit;
  /** Variables that the agent has besides ours, which may hold keys too. */
  env?: Record<string, string>;
}

/** Records an agent's output in the transcript, keys hidden, and passes its JSON lines to the reader. */
export function readOutput(reader: Reader, { transcript, emit, env }: OutputOptions): AgentOutput {
  const warn = (text: string) => () => emit({ type: "warning", text });
  const log = openLog(transcript, {
    onFull: warn(`The transcript passed ${LOG_LIMIT_BYTES >> 20} MB, so the rest was read but not recorded.`),
  });
  const onTooLong = warn(`A line of output was over ${LINE_LIMIT_BYTES >> 20} MB and was skipped.`);
  const redact = redactor(env);
  const remarks = outputTail();

  const recorded = (use: (block: string) => void) =>
    splitLines(
      (raw) => {
        const block = redact(raw);
        log.append(block);
        use(block);
      },
      { onTooLong },
    );
  const stderr = recorded(remarks.append);
  const stdout = recorded((block) => {
    let prose = "";
    for (const line of block.split("\n")) {
      // Server-sent events are the same JSON lines behind a prefix.
      const text = line.startsWith("{")
        ? line
        : Bun.stripANSI(line)
            .trim()
            .replace(/^data: ?/, "");
      const event = text.startsWith("{") ? parse(text) : undefined;
      if (event) reader.read(event);
      // A cut event may quote any file, so it must not be taken for the agent's explanation.
      else if (text && !text.startsWith("{")) prose += `${text}\n`;
    }
    if (prose) remarks.append(prose);
  });

  return {
    stdout,
    stderr,
    end() {
      stdout.end();
      stderr.end();
      return remarks.text();
    },
    [Symbol.dispose]: log[Symbol.dispose],
  };
}

function parse(line: string): object | undefined {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}
