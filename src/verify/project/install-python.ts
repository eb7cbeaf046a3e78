// A Python outside the project is the user's own. A copy has only a twin of the active one, in VIRTUAL_ENV.
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { shellQuote } from "../../text/shell-quote.ts";
import { type ChangedManifest, linesWithoutComments, REQUIREMENTS } from "./manifests.ts";
import { at, type ProjectFiles, parsed } from "./project-files.ts";
import { inFolder, refuse, requireInside } from "./shell-steps.ts";
import { pythonProject, virtualEnvironment } from "./toolchains.ts";

const NAMES_OUTSIDE_PYTHON =
  /(^|[\s"'=(])([/~]|\.\.\/|\$\{?(HOME|CLAUDOR_CHECKOUT))\S*\/bin\/(python|pytest|activate)/;
const STARTS_PYTHON_FROM_PATH = /(^|[;&|(])\s*(\w+=\S*\s+)*(python[\d.]*|pytest)(\s|$)/;

export async function installPython(
  manifest: ChangedManifest,
  files: ProjectFiles,
  proof: string,
): Promise<string[]> {
  const fromPath = STARTS_PYTHON_FROM_PATH.test(proof) && !/activate|PATH=/.test(proof);
  const commands = await installCommands(manifest, files, fromPath);
  if (commands.length === 0) return [];
  // Packages that the proof would not import are as good as not installed.
  if (NAMES_OUTSIDE_PYTHON.test(proof))
    return [refuse("The proof names a Python outside the project, which claudor leaves unchanged.")];
  const isActive = `{ [ -n "\${VIRTUAL_ENV-}" ] || ${refuse("The proof runs the Python on PATH, and no virtual environment is active.")}; }`;
  return fromPath ? [isActive, ...commands] : commands;
}

async function installCommands(manifest: ChangedManifest, files: ProjectFiles, intoActive: boolean) {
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
    requireInside(intoActive ? "VIRTUAL_ENV" : "UV_PROJECT_ENVIRONMENT"),
    ...refuseLinked(files, root),
    inFolder(
      root,
      `(unset UV_FROZEN UV_LOCKED && uv sync --all-packages${everything}${intoActive ? " --active" : ""})`,
    ),
  ];
}

function refuseLinked(files: ProjectFiles, root: string): string[] {
  const path = join(root, ".venv");
  const outside = existsSync(join(files.checkout, path, "pyvenv.cfg")) && !virtualEnvironment(files, root);
  return outside ? [refuse(`${path} is a link to an environment that claudor leaves unchanged.`)] : [];
}

async function installWithPip(manifest: ChangedManifest, files: ProjectFiles) {
  const wanted = await pipArguments(manifest, files);
  const dropped = (await droppedPackages(manifest, files)).map(shellQuote).join(" ");
  if (wanted.length === 0 && !dropped) return [];
  const update = (venv: string): string =>
    [dropped && `pip_out ${venv} ${dropped}`, wanted.length > 0 && `pip_in ${venv} ${wanted.join(" ")}`]
      .filter(Boolean)
      .join(" && ");
  const environment = virtualEnvironment(files, manifest.folder);
  const own = environment ? `"$top"/${shellQuote(environment)}` : `"\${VIRTUAL_ENV-}"`;
  const none = refuse(`${manifest.path} changed, and there is no virtual environment to install into.`);
  // Relative paths in a requirements file start from the folder that holds the environment.
  const from = REQUIREMENTS.test(manifest.path) ? dirname(environment ?? ".") : manifest.folder;
  const steps = [
    `top=$PWD && own=${own} && unset PIP_TARGET PIP_PREFIX PIP_ROOT`,
    `{ [ -n "$own" ] || ${none}; }`,
    PIP_FUNCTION,
    `cd ${shellQuote(`./${from}`)}`,
    update('"$own"'),
    `{ [ "\${VIRTUAL_ENV:-$own}" -ef "$own" ] || { ${update('"$VIRTUAL_ENV"')}; }; }`,
  ];
  return [requireInside("VIRTUAL_ENV"), `(${steps.join(" && ")})`];
}

// An environment that uv made has no pip.
const PIP_FUNCTION = `pip_in() {
  python="$1/bin/python" && shift
  if "$python" -c 'import pip' 2>/dev/null; then
    "$python" -m pip install --no-input --disable-pip-version-check --no-user "$@"
  else
    uv pip install --python "$python" "$@"
  fi
} && pip_out() {
  python="$1/bin/python" && shift
  for name; do
    if "$python" -c 'import pip' 2>/dev/null; then
      "$python" -m pip show "$name" 2>/dev/null | grep -q '^Required-by: .' || "$python" -m pip uninstall -qy "$name"
    else
      uv pip show --python "$python" "$name" 2>/dev/null | grep -q '^Required-by: .' || uv pip uninstall --python "$python" "$name"
    fi || return
  done
}`;

/** pip never removes a package by itself, and code that still imports one must not pass. */
async function droppedPackages({ path, before }: ChangedManifest, files: ProjectFiles): Promise<string[]> {
  const normal = (text: string): string => text.toLowerCase().replace(/[_.]/g, "-");
  const lists = files.paths.filter(
    (file) => REQUIREMENTS.test(file) || /(^|\/)(pyproject\.toml|setup\.(py|cfg))$/.test(file),
  );
  const texts = await Promise.all(lists.map((file) => files.read(".", file)));
  const stillNamed = new Set(
    texts.flatMap((text) => normal(linesWithoutComments(text).join("\n")).match(/[a-z\d-]+/g) ?? []),
  );
  const isList = REQUIREMENTS.test(path)
    ? !path.includes("constraints")
    : basename(path) === "pyproject.toml";
  const names = isList
    ? requirementsIn(before).flatMap((line) => line.match(/^[A-Za-z\d][\w.-]*(?![\w.+:/-])/) ?? [])
    : [];
  return names.filter((name) => !stillNamed.has(normal(name)) && !/^(pip|setuptools|wheel)$/i.test(name));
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
