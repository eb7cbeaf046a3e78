type Paint = (text: string) => string;
const plain: Paint = (text) => text;

/** Plain until `enableColors`, which only a way in that owns a terminal calls. */
export const paint = {
  bold: plain,
  dim: plain,
  red: plain,
  green: plain,
  yellow: plain,
  cyan: plain,
  inverse: plain,
};

/** Loaded late, because importing picocolors costs more than a whole `status`. */
export async function enableColors(): Promise<void> {
  if (process.env.NO_COLOR || process.env.TERM === "dumb") return;
  Object.assign(paint, (await import("picocolors")).default.createColors(true));
}
