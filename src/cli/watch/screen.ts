import { cutTo } from "../../text/printable.ts";

const ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h";
const LEAVE = "\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l";
const [PASTE_START, PASTE_END] = ["\x1b[200~", "\x1b[201~"];
// biome-ignore lint/suspicious/noControlCharactersInRegex: keys arrive as escape sequences.
const KEY = /^(?:\x1b[[O][\d;]*[\w~]|.)/su;

const KEY_NAMES: Record<string, string> = {
  "\x1b[A": "up",
  "\x1bOA": "up",
  "\x1b[B": "down",
  "\x1bOB": "down",
  "\x1b[5~": "page up",
  "\x1b[6~": "page down",
  "\x1b": "escape",
  "\r": "enter",
  "\n": "enter",
  "\x7f": "backspace",
  "\b": "backspace",
  "\x03": "ctrl-c",
  "\x15": "ctrl-u",
  "\x17": "ctrl-w",
};

export interface Size {
  columns: number;
  rows: number;
}

export interface Screen extends Disposable {
  size(): Size;
  /** Writes only when the picture differs. */
  draw(lines: string[]): void;
  /** Gives the terminal to another program for a while. */
  lend<T>(work: () => Promise<T>): Promise<T>;
}

export interface ScreenEvents {
  /** A character, or a name such as "enter". */
  onKey(key: string): void;
  /** Pasted text, which must never be taken for keys. */
  onPaste(text: string): void;
  onResize(): void;
  onClose(): void;
}

/** Takes over the terminal, and gives it back as it was however the program ends. */
export function openScreen(events: ScreenEvents): Screen {
  const { stdin, stdout } = process;
  let shown = "";
  let open = false;
  const take = (): void => {
    [open, shown] = [true, ""];
    stdin.setRawMode(true).resume();
    stdout.write(ENTER);
  };
  const restore = (): void => {
    if (!open) return;
    open = false;
    stdout.write(LEAVE);
    stdin.setRawMode(false).pause();
  };
  process.on("exit", restore);
  // Each editor that is opened adds its own.
  process.setMaxListeners(0);
  for (const signal of ["SIGTERM", "SIGHUP"]) process.on(signal, events.onClose);
  for (const signal of ["SIGINT", "SIGQUIT"]) process.on(signal, () => open && events.onClose());
  stdin.setEncoding("utf8").on("end", events.onClose).on("error", events.onClose);
  stdin.on("data", inputReader(events));
  stdout.on("error", events.onClose).on("resize", () => {
    shown = "";
    events.onResize();
  });
  take();

  const size = (): Size => ({ columns: stdout.columns || 80, rows: stdout.rows || 24 });
  return {
    size,
    draw(lines) {
      const { columns, rows } = size();
      const fitted = lines.slice(0, rows).map((line) => `\x1b[2K${cutTo(line, columns)}`);
      const picture = `\x1b[H${fitted.join("\r\n")}`;
      if (open && picture !== shown) stdout.write(picture);
      shown = picture;
    },
    async lend(work) {
      restore();
      try {
        return await work();
      } finally {
        take();
      }
    },
    [Symbol.dispose]: restore,
  };
}

/** A long paste arrives in several pieces. */
function inputReader({ onKey, onPaste }: ScreenEvents): (typed: string) => void {
  let rest = "";
  return (typed) => {
    for (rest += typed; rest !== ""; ) {
      if (rest.startsWith(PASTE_START)) {
        const end = rest.indexOf(PASTE_END);
        if (end === -1) return;
        onPaste(rest.slice(PASTE_START.length, end));
        rest = rest.slice(end + PASTE_END.length);
      } else {
        const key = rest.match(KEY)?.[0] ?? rest;
        rest = rest.slice(key.length);
        onKey(KEY_NAMES[key] ?? key);
      }
    }
  };
}
