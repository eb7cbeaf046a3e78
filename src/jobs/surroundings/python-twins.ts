// A twin is a small virtual environment in the copy that stands for a Python outside it. It imports the
// original's packages where they are, and takes whatever is installed, so the original never changes.
import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { readIfPresent } from "../../store/files.ts";
import { shellQuote } from "../../text/shell-quote.ts";
import { pathMover, realPath, spellingsOf } from "../../workspace/move-path.ts";
import { isInside } from "../../workspace/paths.ts";
import { describePython, hasPythonProject, managedEnvironment, type Python } from "./find-pythons.ts";
import { localPath } from "./local-folder.ts";
import type { Surroundings } from "./surroundings.ts";

const INTERPRETER = /^(python|pypy)[\d.]*t?$/;
/** The first line of a Python program, or the three that an installer writes for an awkward path. */
const SHEBANG = /^#!(\/bin\/sh\n'''exec' .*python.*\n' '''|.*\b(python|pypy)[\d.]*t?( .*)?)\n/;

/** Makes twins of the Python on PATH and of the environments that `env` or the checkout's tools name. */
export async function twinPythons(
  checkout: string,
  copy: string,
  env: Record<string, string>,
): Promise<Surroundings> {
  const [variables, installations]: [Record<string, string>, string[]] = [{}, []];
  const isOutside = (folder: string): boolean =>
    isAbsolute(folder) && !isInside(realPath(copy), realPath(folder));
  const twinOf = async (executable: string | null): Promise<string | null> => {
    const python =
      executable && isOutside(dirname(executable)) && (await describePython(executable, checkout));
    if (!python) return null;
    installations.push(
      ...(python.isVirtual || python.prefix === env.CONDA_PREFIX ? [python.prefix] : python.sites),
    );
    const move = pathMover(spellingsOf(checkout), copy);
    return localPath(copy, `python-${Bun.hash(python.prefix).toString(36)}`, (draft, twin) => {
      writeEnvironment(python, draft, move);
      writePrograms(python, { draft, twin, PATH: env.PATH ?? "" });
    });
  };

  const isProject = hasPythonProject(copy);
  const managed = isProject && !env.CONDA_PREFIX ? managedEnvironment(checkout, env) : undefined;
  const named = {
    VIRTUAL_ENV: env.VIRTUAL_ENV || managed,
    UV_PROJECT_ENVIRONMENT: env.UV_PROJECT_ENVIRONMENT,
  };
  for (const [name, folder] of Object.entries(named)) {
    const twin = folder && (await twinOf(join(folder, "bin/python")));
    if (twin) variables[name] = twin;
  }

  const onPath = Bun.which("python3", { PATH: env.PATH }) ?? Bun.which("python", { PATH: env.PATH });
  const isActive = [env.VIRTUAL_ENV, env.CONDA_PREFIX].some(
    (folder) => folder && onPath?.startsWith(`${folder}/`),
  );
  const twin = (isProject || isActive) && (await twinOf(onPath));
  if (twin) {
    variables.PATH = `${twin}/bin:${env.PATH}`;
    // uv and Poetry install into an active conda environment, unless a virtual one is active too.
    const inConda = env.CONDA_PREFIX && env.CONDA_DEFAULT_ENV !== "base";
    if (isActive && inConda && !env.VIRTUAL_ENV) variables.VIRTUAL_ENV = twin;
  }
  return { variables, installations };
}

/** The original's folders go on the path as plain entries, and its `.pth` files are read from moved copies. */
function writeEnvironment(python: Python, draft: string, move: (text: string) => string): void {
  const settings = [
    `home = ${dirname(python.base)}`,
    "include-system-site-packages = false",
    `version = ${python.version}`,
  ];
  writeFileSync(join(draft, "pyvenv.cfg"), `${settings.join("\n")}\n`);
  const packages = join(draft, python.packages);
  mkdirSync(packages, { recursive: true });
  symlinkSync("lib", join(draft, "lib64"));
  writeFileSync(join(packages, "!originals.pth"), `${python.sites.join("\n")}\n`);

  for (const site of python.sites.toReversed()) {
    for (const name of readdirSync(site).filter((name) => /\.pth$|^__editable__.*\.py$/.test(name))) {
      const text = readIfPresent(join(site, name)) ?? "";
      const whole = name.endsWith(".pth")
        ? text.replace(/^(?!#|import[ \t]).+/gm, (path) => resolve(site, path))
        : text;
      writeFileSync(join(packages, name), move(whole));
    }
  }
}

/** Python programs such as `pip` and `pytest` are rewritten to start the twin's interpreter. */
function writePrograms(
  python: Python,
  { draft, twin, PATH }: { draft: string; twin: string; PATH: string },
): void {
  const bin = join(draft, "bin");
  mkdirSync(bin);
  const launcher = `#!/bin/sh\n'''exec' ${shellQuote(`${twin}/bin/python`)} "$0" "$@"\n' '''\n`;
  // A version manager's shims stand for the programs of the Python that it chose.
  const own = [...python.bins, dirname(Bun.which("python3", { PATH }) ?? "")];
  const isShadowed = (name: string): boolean =>
    !python.isVirtual && !own.includes(dirname(Bun.which(name, { PATH }) ?? "/"));

  for (const name of ["python", "python3"]) symlinkSync(python.base, join(bin, name));
  for (const folder of python.bins) {
    for (const name of readdirSync(folder)) {
      const [source, target] = [join(folder, name), join(bin, name)];
      if (existsSync(target)) continue;
      if (INTERPRETER.test(name)) {
        if (realPath(source) === python.base || python.isVirtual) symlinkSync(python.base, target);
      } else if (SHEBANG.test(startOf(source))) {
        if (isShadowed(name)) continue;
        const program = readFileSync(source, "latin1").replace(SHEBANG, "");
        writeFileSync(target, Buffer.concat([Buffer.from(launcher), Buffer.from(program, "latin1")]), {
          mode: 0o755,
        });
      } else if (python.isVirtual && name.startsWith("activate")) {
        writeFileSync(target, pathMover([python.prefix], twin)(readIfPresent(source) ?? ""));
      } else if (python.isVirtual && existsSync(source)) {
        symlinkSync(source, target);
      }
    }
  }
}

/** Empty for a folder, or a file that we may not read. */
function startOf(path: string): string {
  let file: number | undefined;
  try {
    file = openSync(path, "r");
    const start = Buffer.alloc(1024);
    return start.toString("latin1", 0, readSync(file, start));
  } catch {
    return "";
  } finally {
    if (file !== undefined) closeSync(file);
  }
}
