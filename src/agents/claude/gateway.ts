import { basename, dirname, join } from "node:path";
import { childEnv } from "../../process/child-env.ts";
import type { ClaudeSettings } from "../restrictions/claude-settings.ts";
import { refuseGateway } from "../restrictions/gateway.ts";

/** Where a request goes. */
const ROUTE =
  /^(ANTHROPIC_(\w+_)?BASE_URL|CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE)|(HTTPS|https|ALL|all)_(PROXY|proxy))$/;
/** The route, and what a server there needs: keys, regions, models and certificates. */
export const ROUTING_VARIABLE =
  /^(ANTHROPIC_|AWS_|CLOUD_ML_|VERTEX_REGION_|CLAUDE_CODE_(USE_|SKIP_\w+_AUTH|CLIENT_|OAUTH_))|_PROXY$|CA_CERTS$/i;

const LOCAL = "settings.local.json";

/**
 * The variables of the project's gateway, if it has one. They are taken from the user's own local file, or from any
 * if the repository is `trusted`. Throws for a gateway that only the repository asks for.
 */
export function gatewayVariables(
  [user, ...project]: ClaudeSettings[],
  trusted = false,
): Record<string, string> {
  const usual: Record<string, unknown> = { ...process.env, ...user?.settings.env };
  const routes = ({ settings }: ClaudeSettings) =>
    Object.entries(settings.env ?? {}).filter(([name]) => ROUTE.test(name));
  if (project.flatMap(routes).length === 0) return {};

  const own = project.filter((file) => trusted || isOwn(file));
  const variables = Object.fromEntries(
    own
      .flatMap(({ settings }) => Object.entries(settings.env ?? {}))
      .filter(([name]) => ROUTING_VARIABLE.test(name))
      .map(([name, value]) => [name, `${value}`]),
  );
  for (const file of project) {
    const unsettled = routes(file)
      .filter(([name, value]) => !(name in variables) && spelled(value) !== spelled(usual[name]))
      .map(([name]) => `env.${name}`);
    const ownFile = basename(file.path) === LOCAL ? (user?.path ?? "") : join(dirname(file.path), LOCAL);
    refuseGateway(file.name, unsettled, ownFile);
  }
  return variables;
}

const spelled = (value: unknown): string =>
  `${value ?? ""}`.replace(/^(0|false)$|\/$/, "").replace(/^true$/, "1");

/** A local file that did not come with the repository: git knows its folder, and does not track it. */
export function isOwn({ path }: ClaudeSettings): boolean {
  if (basename(path) !== LOCAL) return false;
  // Asked from above, git lists neither what is behind a link nor what is in a submodule.
  const { stdout } = Bun.spawnSync(
    ["git", "-c", "core.fsmonitor=false", "ls-files", "--others", "--", `.claude/${LOCAL}`],
    { cwd: dirname(dirname(path)), env: childEnv(), stderr: "ignore" },
  );
  return stdout.toString() === `.claude/${LOCAL}\n`;
}
