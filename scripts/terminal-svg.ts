export const COLUMNS = 80;
const CELL = { width: 8.4, height: 20 };
const MARGIN = 20;
const TITLE_BAR = 36;
const TEXT = "#d8dee9";
const DIM = "#8b95a7";
const COLORS = { 31: "#f47067", 32: "#7ed491", 33: "#e8c06d", 36: "#6cc7e0" };
const ESCAPE = "\x1b";

/** A terminal window that shows `output`, with the colours and weights that claudor uses. */
export function terminalSvg(output: string, title: string): string {
  const lines = output.split("\n").flatMap(wrap);
  const width = COLUMNS * CELL.width + 2 * MARGIN;
  const height = TITLE_BAR + (lines.length + 0.5) * CELL.height + MARGIN / 2;
  const name = Bun.escapeHTML(title);
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="14">
<title>${name}</title>
<rect width="${width}" height="${height}" rx="8" fill="#1b1f27"/>
<text x="${width / 2}" y="24" text-anchor="middle" font-size="12" fill="${DIM}">${name}</text>
${lines.flatMap(row).join("\n")}
</svg>
`;
}

/** At the last column, as a terminal does. */
function wrap(line: string): string[] {
  return Bun.wrapAnsi(line, COLUMNS, { hard: true, wordWrap: false, trim: false }).split("\n");
}

/** Each run of one style is placed at its own column, so that the picture does not depend on the viewer's font. */
function row(line: string, number: number): string[] {
  const y = TITLE_BAR + (number + 1) * CELL.height;
  const style = { color: null, bold: false, dim: false };
  let column = 0;
  return line.split(ESCAPE).flatMap((part, at) => {
    const [, code, text] = at === 0 ? [part, "0", part] : part.match(/^\[(\d+)m(.*)/);
    if (code in COLORS || code === "39") style.color = COLORS[code];
    if (code === "1" || code === "22") style.bold = code === "1";
    if (code === "2" || code === "22") style.dim = code === "2";
    const x = (MARGIN + (column + text.search(/\S/)) * CELL.width).toFixed(1);
    column += Bun.stringWidth(text);
    if (text.trim() === "") return [];
    const look = `fill="${style.color ?? (style.dim ? DIM : TEXT)}"${style.bold ? ' font-weight="bold"' : ""}`;
    return `<text x="${x}" y="${y}" ${look}>${Bun.escapeHTML(text.trim()).replaceAll(" ", "\u00a0")}</text>`;
  });
}
