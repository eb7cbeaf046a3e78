const ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l";
const LEAVE = "\x1b[?7h\x1b[?25h\x1b[?1049l";
// biome-ignore lint/suspicious/noControlCharactersInRegex: keys arrive as escape sequences.
const KEY = /\x1b[[O][\d;]*[\w~]|./gsu;

export interface Screen extends Disposable {
  size(): { columns: number; rows: number };
  /** Writes only when the picture differs. */
  draw(lines: string[]): void;
}

export interface ScreenEvents {
  onKey(key: string): void;
  onResize(): void;
  onClose(): void;
}

/** Takes over the terminal, and gives it back as it was however the program ends. */
export function openScreen({ onKey, onResize, onClose }: ScreenEvents): Screen {
  const { stdin, stdout } = process;
  let shown = "";
  let open = true;
  const restore = (): void => {
    if (!open) return;
    open = false;
    stdout.write(LEAVE);
    stdin.setRawMode(false);
    stdin.pause();
  };
  process.on("exit", restore);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"]) process.on(signal, onClose);
  stdin.setRawMode(true).setEncoding("utf8").on("end", onClose).on("error", onClose);
  stdin.on("data", (typed: string) => {
    for (const key of typed.match(KEY) ?? []) onKey(key);
  });
  stdout.on("error", onClose).on("resize", () => {
    shown = "";
    onResize();
  });
  stdout.write(ENTER);

  const size = () => ({ columns: stdout.columns || 80, rows: stdout.rows || 24 });
  return {
    size,
    draw(lines) {
      const { columns, rows } = size();
      const fitted = lines
        .slice(0, rows)
        .map((line) => `\x1b[2K${Bun.sliceAnsi(line.replaceAll("\t", "    "), 0, columns, "…")}`);
      const picture = `\x1b[H${fitted.join("\r\n")}`;
      if (open && picture !== shown) stdout.write(picture);
      shown = picture;
    },
    [Symbol.dispose]: restore,
  };
}
