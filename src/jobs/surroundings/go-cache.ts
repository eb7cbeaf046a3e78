// Go's cache goes by a package's folder, which all of a checkout's proofs share, and overlooks some of what is read.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { splitNul } from "../../git/bytes.ts";
import { git } from "../../git/git.ts";
import { inHome, readIfPresent } from "../../store/files.ts";

export async function goCacheKeys(
  checkout: string,
  copy: string,
  env: Record<string, string>,
): Promise<Record<string, string>> {
  const GOFLAGS = `-count=1 ${goSetting("GOFLAGS", env)}`.trim();
  if (!["go.mod", "go.work"].some((name) => existsSync(join(copy, name)))) return { GOFLAGS };
  // A makefile may set GOFLAGS anew. A test that looks up a program is still run again under another PATH.
  const marked = { GOFLAGS, PATH: `${env.PATH}:/nonexistent/${crypto.randomUUID()}` };
  const listed = splitNul(await git({ cwd: checkout }, ["ls-files", "-z", "*.go", "*.h", "*.hpp", "*.inc"]));
  const packages = new Set(listed.filter((path) => path.endsWith(".go")).map(dirname));
  // Go sees a change to a header only in a package's own folder.
  const headers = listed.filter((path) => !packages.has(dirname(path)));
  if (headers.length === 0) return marked;
  const key = Bun.hash(headers.map((path) => readIfPresent(join(copy, path))).join("\0"));
  return { ...marked, CGO_CPPFLAGS: `${goSetting("CGO_CPPFLAGS", env)} -DCLAUDOR_HEADERS=${key}`.trim() };
}

/** A variable hides what `go env -w` has saved. */
function goSetting(name: string, env: Record<string, string>): string {
  const settings =
    process.platform === "darwin"
      ? inHome("Library/Application Support")
      : env.XDG_CONFIG_HOME || inHome(".config");
  const saved = readIfPresent(env.GOENV || join(settings, "go/env"));
  return env[name] || saved?.match(new RegExp(`^${name}=(.*)$`, "m"))?.[1] || "";
}
