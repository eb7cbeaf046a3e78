import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Caches that a tool cannot run without writing to, and can fill again with no network. */
const CACHES = ["GOCACHE", "GOLANGCI_LINT_CACHE", "CCACHE_DIR", "UV_CACHE_DIR"];

export interface Scratch extends Disposable {
  path: string;
  /** These send the tools there. */
  variables: Record<string, string>;
}

/**
 * Sandboxes make the home folder read-only, with the caches in it. Opening those would let an agent poison the
 * user's own builds, so each turn gets empty ones, in the temporary folder that every sandbox can write.
 */
export function createScratch(): Scratch {
  const path = realpathSync(mkdtempSync(join(tmpdir(), "claudor-scratch-")));
  return {
    path,
    variables: Object.fromEntries(CACHES.map((name) => [name, join(path, name.toLowerCase())])),
    [Symbol.dispose]() {
      try {
        rmSync(path, { recursive: true, force: true });
      } catch {
        // What the agent made undeletable is no reason to fail its turn.
      }
    },
  };
}
