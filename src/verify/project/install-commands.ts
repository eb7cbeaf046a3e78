// Commands that install a project's dependencies in a copy of it, and nowhere else.
import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { shellQuote } from "../../text/shell-quote.ts";
import { type Ecosystem, PACKAGE_PATCH, REQUIREMENTS } from "./manifests.ts";
import { at, type ProjectFiles, parsed, upFrom } from "./project-files.ts";
import { type NodeManager, nodeManager, nodeRoot, pythonProject, virtualEnvironment } from "./toolchains.ts";

/** A file whose declared dependencies changed. */
export interface ChangedManifest {
  path: string;
  /** The folder of the project that it belongs to. */
  folder: string;
  ecosystem: Ecosystem;
  before: unknown;
  after: unknown;
}

type Installer = (manifest: ChangedManifest, files: ProjectFiles, changed: string[]) => Promise<string[]>;

/** The commands for one manifest, each run from the top. Manifests of one project give equal commands. */
export const INSTALLERS: Record<Ecosystem, Installer> = {
  node: installNode,
  python: installPython,
  ruby: installRuby,
  php: installPhp,
  cargo: vendorCargo,
  go: vendorGo,
  jvm: async () => [],
  other: async ({ path }) => [refuse(`claudor does not know how to install from ${path}.`)],
};

export function inFolder(folder: string, command: string): string {
  return folder === "." ? command : `(cd ${shellQuote(`./${folder}`)} && ${command})`;
}

function refuse(reason: string): string {
  const fix = "Set claudor.setup to a command that installs the dependencies inside the copy.";
  return `{ printf '%s\\n' ${shellQuote(`${reason} ${fix}`)} >&2; exit 1; }`;
}

/** Stops when a variable sends packages, or the proof, to a folder outside the copy. */
function requireInside(variable: string): string {
  const reason = `${variable} names a folder outside the project, which claudor leaves unchanged.`;
  return `case "\${${variable}-}" in "$PWD"/* | "$(pwd -P)"/*) ;; /* | ../*) ${refuse(reason)} ;; esac`;
}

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

async function installPython(manifest: ChangedManifest, files: ProjectFiles) {
  const { manager, root } = await pythonProject(files, manifest.folder);
  if (manager === "pip" || (REQUIREMENTS.test(manifest.path) && manifest.folder !== root)) {
    return installWithPip(manifest, files);
  }
  if (manager === "poetry") {
    const inProject = "export POETRY_VIRTUALENVS_CREATE=true POETRY_VIRTUALENVS_IN_PROJECT=true";
    // Poetry 1 needs --no-update to keep the other versions, and Poetry 2 refuses it.
    const lock = "{ poetry check --lock -q || poetry lock -n --no-update 2>/dev/null || poetry lock -n; }";
    const install = `(unset CONDA_PREFIX && ${inProject} && ${lock} && poetry install -n --all-extras)`;
    return [requireInside("VIRTUAL_ENV"), ...refuseLinked(files, root), inFolder(root, install)];
  }
  const project = parsed(Bun.TOML, await files.read(root, "pyproject.toml"));
  const everything = at(project, "tool", "uv", "conflicts") ? "" : " --all-extras --all-groups";
  return [
    requireInside("UV_PROJECT_ENVIRONMENT"),
    ...refuseLinked(files, root),
    inFolder(root, `(unset UV_FROZEN UV_LOCKED && uv sync --all-packages${everything})`),
  ];
}

function refuseLinked(files: ProjectFiles, root: string): string[] {
  const path = join(root, ".venv");
  const outside = existsSync(join(files.checkout, path, "pyvenv.cfg")) && !virtualEnvironment(files, root);
  return outside ? [refuse(`${path} is a link to an environment that claudor leaves unchanged.`)] : [];
}

async function installWithPip(manifest: ChangedManifest, files: ProjectFiles) {
  const wanted = await pipArguments(manifest, files);
  if (wanted.length === 0) return [];
  const environment = virtualEnvironment(files, manifest.folder);
  if (!environment) {
    return [
      refuse(`${manifest.path} changed, and the project holds no virtual environment to install into.`),
    ];
  }
  // Relative paths in a requirements file start from the folder that holds the environment.
  const python = `"$top"/${shellQuote(join(environment, "bin/python"))}`;
  // An environment that uv made has no pip.
  const install = files.has(environment, "bin/pip")
    ? `${python} -m pip install --no-input --disable-pip-version-check --no-user`
    : `uv pip install --python ${python}`;
  const from = REQUIREMENTS.test(manifest.path) ? dirname(environment) : manifest.folder;
  const command = inFolder(from, `${install} ${wanted.join(" ")}`);
  return [requireInside("VIRTUAL_ENV"), `(top=$PWD && unset PIP_TARGET PIP_PREFIX PIP_ROOT && ${command})`];
}

async function pipArguments({ path, folder, before, after }: ChangedManifest, files: ProjectFiles) {
  if (after === undefined) return [];
  if (REQUIREMENTS.test(path)) {
    const fromTop = (file: string) => `"$top"/${shellQuote(file)}`;
    if (!basename(path).includes("constraints")) return ["-r", fromTop(path)];
    const lists = files.paths.filter(
      (file) => dirname(file) === dirname(path) && /requirements[^/]*\.txt$/.test(file),
    );
    return [
      ...lists.flatMap((file) => ["-r", fromTop(file)]),
      "-c",
      fromTop(path),
      ...(lists.length ? [] : ["-e", shellQuote(`./${folder}`)]),
    ];
  }
  if (basename(path) === "pyproject.toml") {
    // Naming the new requirements spares a build of the project, and covers extras and groups alike.
    const old = new Set(requirementsIn(before));
    const added = requirementsIn(after).filter((requirement) => !old.has(requirement));
    return added.length > 0 ? ["--", ...added.map(shellQuote)] : [];
  }
  const text = await files.read(folder, basename(path));
  const extras = ["test", "tests", "testing", "dev"].filter((name) =>
    new RegExp(`["']${name}["']\\s*:|^${name}\\s*=`, "m").test(text),
  );
  return ["-e", shellQuote(extras.length > 0 ? `.[${extras.join(",")}]` : ".")];
}

/** The strings in every list below `value`. */
function requirementsIn(value: unknown): string[] {
  if (Array.isArray(value)) return value.filter((item) => typeof item === "string");
  return value && typeof value === "object" ? Object.values(value).flatMap(requirementsIn) : [];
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

async function vendorCargo({ folder }: ChangedManifest, files: ProjectFiles, changed: string[]) {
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

async function vendorGo({ folder }: ChangedManifest, files: ProjectFiles, changed: string[]) {
  if (!files.has(folder, "vendor/modules.txt") || touches(changed, join(folder, "vendor"))) return [];
  return [inFolder(folder, files.has(folder, "go.work") ? "go work vendor" : "go mod tidy && go mod vendor")];
}

function touches(changed: string[], folder: string): boolean {
  return changed.some((path) => path.startsWith(join(folder, "/")));
}
