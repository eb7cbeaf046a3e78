// CMake and Meson write headers and copy data into a build folder when they set it up, and never take any away.
import { type Bytes, bytePath, decode, splitNul } from "../../../git/bytes.ts";
import { gitBytes } from "../../../git/git.ts";
import { ABSENT } from "../../../workspace/changes.ts";
import { COMPILED_SOURCE } from "./headers.ts";
import { TEMPLATE } from "./orphans.ts";
import { dateFiles, removeFiles, type StaleCopy, textsOf } from "./stale-copy.ts";

const SCRIPTS = ["*CMakeLists.txt", "*meson.build"];
const SCRIPT = /(^|\/)(CMakeLists\.txt|meson\.build)$|\.cmake$/;
/** The tools' own state, and what they have downloaded. */
const STAYS =
  /\/(Makefile|CMake\w+\.(txt|json)|conan[^/]*|\.[^/]+)$|\.(cmake|ninja)$|\/(_deps|generators|subprojects|\.cmake|meson-\w+|[^/]+(-prefix|\.p))\//;

/** `configured` is what the build folders hold beside their objects. */
export async function outdateConfigured(copy: StaleCopy, configured: Bytes[]): Promise<void> {
  if (configured.length === 0) return;
  const edited = copy.changes.filter(({ path }) => path.match(SCRIPT));
  const [before, after] = (await textsOf(copy.repo, edited)).map(withoutSources);
  const altered = copy.changes.filter(({ oldMode }) => oldMode !== ABSENT);
  const names = new Set(altered.map(({ path }) => decode(bytePath.basename(path)).replace(TEMPLATE, "")));
  const stale = configured.filter(
    (path) => !path.match(STAYS) && (before !== after || names.has(decode(bytePath.basename(path)))),
  );
  if (stale.length === 0) return;
  removeFiles(copy, stale);
  // So that a plain build sets the folder up again.
  const scripts = splitNul(await gitBytes({ cwd: copy.path }, ["ls-files", "-z", "--", ...SCRIPTS]));
  dateFiles(copy, scripts, new Date());
}

/** One more file to compile is no reason to make all else again. */
function withoutSources(scripts: string[]): string {
  const words = scripts.join("\n").split(/[\s,'"()]+/);
  return words.filter((word) => !COMPILED_SOURCE.test(word)).join(" ");
}
