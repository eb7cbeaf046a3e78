// `npm link` or `cargo install --path .` in a copy would replace the user's own program with the copy's.
import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { inHome, readIfPresent } from "../../store/files.ts";
import { realPath } from "../../workspace/move-path.ts";
import { LOCAL_FOLDER, localPath } from "./local-folder.ts";
import type { Surroundings } from "./surroundings.ts";

/**
 * What installs globally, and the variables that send it to a folder of the copy. They are set only where
 * they are needed, because nvm refuses an npm prefix and Go cannot cross-compile with GOBIN.
 */
const INSTALLERS: [RegExp, Record<string, string>][] = [
  [/\bnpm\b.* (link|ln|-g|--global)\b/, { npm_config_prefix: "" }],
  [
    /\byarn\b.* (link|global)\b/,
    { YARN_LINK_FOLDER: "yarn-links", YARN_GLOBAL_FOLDER: "yarn", YARN_PREFIX: "" },
  ],
  [
    /\bpnpm\b.* (link|ln|-g|--global)\b/,
    {
      npm_config_global_dir: "pnpm",
      pnpm_config_global_dir: "pnpm",
      npm_config_global_bin_dir: "bin",
      pnpm_config_global_bin_dir: "bin",
    },
  ],
  [/\bbun\b.* (link|-g|--global)\b/, { BUN_INSTALL_GLOBAL_DIR: "bun", BUN_INSTALL_BIN: "bin" }],
  [/\bcargo\b.* install\b.* --path\b/, { CARGO_INSTALL_ROOT: "" }],
  [/\bgo install( .*)? \./, { GOBIN: "bin" }],
  [
    /\b(uv tool|pipx) install\b/,
    { UV_TOOL_DIR: "uv", UV_TOOL_BIN_DIR: "bin", PIPX_HOME: "pipx", PIPX_BIN_DIR: "bin" },
  ],
];

/** Sends global installs by `command`, or by the package's scripts, to the copy, and puts them on PATH. */
export function redirectGlobalInstalls(
  copy: string,
  command: string,
  env: Record<string, string>,
): Surroundings {
  const prefix = npmPrefix(env);
  const packages = prefix && join(prefix, "lib/node_modules");
  const installations = packages ? [packages] : [];
  const commands = `${command}\n${readIfPresent(join(copy, "package.json")) ?? ""}`;
  const places = INSTALLERS.filter(([pattern]) => pattern.test(commands)).flatMap(([, each]) =>
    Object.entries(each),
  );
  // What setup installed is there for the commands after it.
  if (places.length === 0 && !existsSync(join(copy, LOCAL_FOLDER, "global")))
    return { variables: {}, installations };

  const folder = localPath(copy, "global", (draft) => {
    mkdirSync(join(draft, "bin"));
    if (packages) linkPackages(packages, join(draft, "lib/node_modules"));
  });
  const variables = Object.fromEntries(places.map(([name, place]) => [name, join(folder, place)]));
  if (variables.npm_config_prefix && prefix) {
    variables.NPM_CONFIG_PREFIX = variables.npm_config_prefix;
    variables.npm_config_globalconfig = env.npm_config_globalconfig ?? join(prefix, "etc/npmrc");
  }
  return { variables: { ...variables, PATH: `${folder}/bin:${env.PATH}` }, installations };
}

function npmPrefix(env: Record<string, string>): string | null {
  const configured = readIfPresent(inHome(".npmrc"))?.match(/^\s*prefix\s*=\s*"?([^"\r\n]+)/m)?.[1];
  const named =
    env.npm_config_prefix || env.NPM_CONFIG_PREFIX || configured?.replace(/^(~|\$\{HOME\})/, inHome());
  const node = Bun.which("node", { PATH: env.PATH });
  return named || (node && dirname(dirname(realPath(node))));
}

/** `npm link dep` still finds what the user has linked. */
function linkPackages(from: string, to: string): void {
  mkdirSync(to, { recursive: true });
  for (const name of existsSync(from) ? readdirSync(from) : []) {
    if (name.startsWith("@")) linkPackages(join(from, name), join(to, name));
    else if (!name.startsWith(".")) symlinkSync(join(from, name), join(to, name));
  }
}
