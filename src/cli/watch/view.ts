import type { Job } from "../../jobs/job.ts";
import { clamp } from "./panes.ts";
import type { Size } from "./screen.ts";

/** One screen of the board. */
export interface View {
  name: "inbox" | "diff" | "race" | "result" | "log" | "help";
  /** Reads the store again. With `thorough`, it may run git. */
  refresh(thorough: boolean): void | Promise<void>;
  rows(size: Size): string[];
  /** The job that a key would act on, as it is shown. */
  job(): Job | undefined;
  /** For the keys that are the view's own. */
  onKey(key: string): void;
  hints: string[];
}

export const STEPS: Record<string, number> = { down: 1, j: 1, up: -1, k: -1 };
const PAGES: Record<string, number> = { " ": 1, "page down": 1, b: -1, "page up": -1 };
const ENDS: Record<string, number> = { g: 0, G: Number.POSITIVE_INFINITY };

export interface Scroller {
  top: number;
  window(lines: string[], rows: number): string[];
  onKey(key: string): void;
}

/** With `follows`, it starts at the end, and stays there while more is added. */
export function scroller({ follows = false } = {}): Scroller {
  let [height, last] = [1, 0];
  return {
    top: 0,
    window(lines, rows) {
      const wasAtEnd = this.top >= last;
      [height, last] = [rows, Math.max(lines.length - rows, 0)];
      this.top = follows && wasAtEnd ? last : clamp(this.top, lines.length - 1);
      return lines.slice(this.top, this.top + rows);
    },
    onKey(key) {
      const by = STEPS[key] ?? (PAGES[key] ?? 0) * Math.max(height - 1, 1);
      // A jump to a file may have gone past the last full page.
      this.top = clamp(ENDS[key] ?? this.top + by, key in ENDS ? last : Math.max(last, this.top));
    },
  };
}
