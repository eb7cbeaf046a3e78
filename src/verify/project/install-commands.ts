// Commands that install a project's dependencies in a copy of it, and nowhere else.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { shellQuote } from "../../text/shell-quote.ts";
import { installPython } from "./install-python.ts";
import { type ChangedManifest, type Ecosystem, PACKAGE_PATCH } from "./manifests.ts";
import { at, type ProjectFiles, parsed, upFrom } from "./project-files.ts";
import { inFolder, refuse, requireInside } from "./shell-steps.ts";
import { type NodeManager, nodeManager, nodeRoot } from "./toolchains.ts";

interface Context {
  /** Every path that the change touches. */
  changed: string[];
  /** The command that is to run on the new packages. */
  proof: string;
}

type Installer = (manifest: ChangedManifest, files: ProjectFiles, context: Context) => Promise<string[]>;

/** The commands for one manifest, each run from the top. Manifests of one project give equal commands. */
export const INSTALLERS: Record<Ecosystem, Installer> = {
  node: installNode,
  python: (manifest, files, { proof }) => installPython(manifest, files, proof),
  ruby: installRuby,
  php: installPhp,
  cargo: vendorCargo,
  go: vendorGo,
  jvm: async () => [],
  other: async ({ path }) => [refuse(`claudor does not know how to install from ${path}.`)],
};

const NODE_INSTALLS: Record<NodeManager, string> = {
  npm: "npm install --no-save --include=dev --no-audit --no-fund",
  pnpm: "pnpm install --no-frozen-lockfile --config.confirm-modules-purge=false",
  yarn: "yarn install --non-interactive --pure-lockfile --production=false",
  "yarn-berry": "yarn install --no-immutable",
  bun: "bun install --no-save",
};

async function installNode({ path, folder, before }: ChangedManifest, files: ProjectFiles) {
  const root = await nodeRoot(files, folder);
  if (!files.has(root, "package.json") && !files.has(root, "pnpm-workspace.yaml")) return [];
  const installed = ["node_modules", ".pnp.cjs"].some((name) => existsSync(join(files.checkout, root, name)));
  // An example or a site that the user never installed has no old packages, and no proof runs it.
  if (root !== "." && before !== undefined && !installed) return [];
  const manager = await nodeManager(files, root);
  const install = inFolder(root, NODE_INSTALLS[manager]);
  // patch-package cannot patch what an earlier patch has changed.
  const afresh = PACKAGE_PATCH.test(path) && (manager === "npm" || manager === "yarn");
  return [afresh ? `${inFolder(root, "rm -rf node_modules")} && ${install}` : install];
}

async function installRuby({ folder }: ChangedManifest, files: ProjectFiles) {
  const root = upFrom(folder).find((above) => files.has(above, "Gemfile") || files.has(above, "gems.rb"));
  if (root === undefined) return [refuse("The gems changed, and the project has no Gemfile.")];
  const config = join(files.checkout, root, ".bundle/config");
  const staysInside = existsSync(config) && /^BUNDLE_PATH: "?\w/m.test(readFileSync(config, "utf8"));
  // Without a path of its own, Bundler installs among the user's gems.
  const confine = staysInside ? "" : "bundle config set --local path .bundle/gems && ";
  const unfreeze = "bundle config set --local frozen false && bundle config set --local deployment false";
  return [requireInside("BUNDLE_APP_CONFIG"), inFolder(root, `${confine}${unfreeze} && bundle install`)];
}

async function installPhp({ folder }: ChangedManifest, files: ProjectFiles) {
  const root =
    upFrom(folder).find(
      (above) => files.has(above, "composer.lock") || files.has(above, "vendor/autoload.php"),
    ) ?? folder;
  if (!files.has(root, "composer.json")) return [];
  // With a stale lock file, `install` would put the old versions back.
  const lockIsFresh = "composer validate -n -q --no-check-all --no-check-publish --check-lock";
  return [
    requireInside("COMPOSER_VENDOR_DIR"),
    inFolder(root, `if ${lockIsFresh}; then composer install -n; else composer update -n; fi`),
  ];
}

async function vendorCargo({ folder }: ChangedManifest, files: ProjectFiles, { changed }: Context) {
  for (const root of upFrom(folder)) {
    const config =
      (await files.read(root, ".cargo/config.toml")) || (await files.read(root, ".cargo/config"));
    const sources = Object.values(at(parsed(Bun.TOML, config), "source") ?? {});
    const vendor = sources.map((source) => at(source, "directory")).find((path) => typeof path === "string");
    if (vendor === undefined) continue;
    if (touches(changed, join(root, vendor))) return [];
    if (/^(\/|\.\.)/.test(vendor))
      return [refuse(`The crates are vendored in ${vendor}, outside the project.`)];
    return [inFolder(root, `cargo vendor --quiet ${shellQuote(`./${vendor}`)}`)];
  }
  return [];
}

async function vendorGo({ folder }: ChangedManifest, files: ProjectFiles, { changed }: Context) {
  if (!files.has(folder, "vendor/modules.txt") || touches(changed, join(folder, "vendor"))) return [];
  return [inFolder(folder, files.has(folder, "go.work") ? "go work vendor" : "go mod tidy && go mod vendor")];
}

function touches(changed: string[], folder: string): boolean {
  return changed.some((path) => path.startsWith(join(folder, "/")));
}
