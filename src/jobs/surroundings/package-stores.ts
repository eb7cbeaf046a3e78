// Installers hard-link packages to their store, and so to the user's own, which a patch in the copy would then change.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { localPath } from "./local-folder.ts";

/** Bun has only a flag for this. `BUN_OPTIONS` would also reach every program that is built with Bun. */
const COPYING_BUN = `#!/bin/sh
rest=\${PATH##*/copying-bun:}
bun=$(PATH=$rest command -v bun)
# A version manager may look Bun up again, and find this.
[ "$COPYING_BUN" = $$ ] && PATH=$rest
export COPYING_BUN=$$
case $1 in install | i | ci | add | a | update | remove | rm) set -- "$@" --backend=copyfile ;; esac
exec "$bun" "$@"
`;

export function withoutHardLinks(copy: string, { PATH }: Record<string, string>): Record<string, string> {
  const has = (...names: string[]): boolean => names.some((name) => existsSync(join(copy, name)));
  // On macOS uv and Bun clone.
  const links = process.platform === "linux";
  const copyingBun = (): string =>
    localPath(copy, "copying-bun", (draft) =>
      writeFileSync(join(draft, "bun"), COPYING_BUN, { mode: 0o755 }),
    );
  return {
    ...(has("pnpm-lock.yaml") && {
      npm_config_package_import_method: "copy",
      pnpm_config_package_import_method: "copy",
    }),
    ...(links && has("uv.lock", ".venv") && { UV_LINK_MODE: "copy" }),
    ...(links &&
      has("bun.lock", "bun.lockb") &&
      Bun.which("bun", { PATH }) && { PATH: `${copyingBun()}:${PATH}` }),
  };
}
