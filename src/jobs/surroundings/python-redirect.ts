// Any Python on the machine may have the checkout installed as editable, and a command can name any of them.
// So each one is told, as it starts, to import from the copy whatever it would import from the checkout,
// and to install nothing over the user's packages.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { writePrivate } from "../../store/files.ts";
import { stateHome } from "../../store/paths.ts";
import { LOCAL_FOLDER } from "./local-folder.ts";

const SITE_CUSTOMIZE = `# Written by claudor. Imports from a copy what would be imported from its checkout.
import os
import sys


def inside(folder, path):
    return (path + "/").startswith(folder + "/")


def redirect(checkout, copy):
    """Returns whether this Python has the checkout installed."""
    moved = []

    def move(path):
        real = os.path.realpath(path)
        if not os.path.isabs(path) or not inside(checkout, real) or inside(os.path.realpath(copy), real):
            return path
        twin = copy + real[len(checkout):]
        # A checkout such as the home folder may hold Python itself, which the copy lacks.
        prefix = os.path.realpath(sys.base_prefix)
        installed = "/site-packages" in real or (inside(checkout, prefix) and inside(prefix, real))
        if installed and not os.path.exists(twin):
            return path
        moved.append(path)
        return twin

    class Finder:
        """An editable install's finder, with what it finds moved."""

        def __init__(self, finder):
            self.finder = finder

        def __getattr__(self, name):
            return getattr(self.finder, name)

        def find_spec(self, *args, **kwargs):
            spec = self.finder.find_spec(*args, **kwargs)
            if spec is None or not spec.has_location or move(spec.origin) == spec.origin:
                return spec
            from importlib.util import spec_from_file_location

            folders = spec.submodule_search_locations
            if not os.path.exists(move(spec.origin)):
                return None
            folders = folders and [move(folder) for folder in folders]
            return spec_from_file_location(spec.name, move(spec.origin), submodule_search_locations=folders)

    sys.path[:] = [move(path) for path in sys.path]
    for at, finder in enumerate(sys.meta_path):
        if "editable" in str(getattr(finder, "__module__", "")).lower():
            sys.meta_path[at] = Finder(finder)
            for path in getattr(finder, "_redirections", {}).values():
                move(path)
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            for package, path in getattr(module, "MAPPING", {}).items():
                module.MAPPING[package] = move(path)
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = [move(path) for path in paths]
    return bool(moved)


def guard_install(copy, has_checkout):
    """An installer is starting. An environment that was made for the copy is its to change."""
    if inside(os.path.realpath(copy) + "/${LOCAL_FOLDER}", os.path.realpath(sys.prefix)):
        # A twin stands for the user's site too.
        sys.argv[:] = [word for word in sys.argv if word != "--user"]
        os.environ["PIP_USER"] = "0"
    is_users = has_checkout or sys.prefix == sys.base_prefix
    if not is_users or inside(os.path.realpath(copy), os.path.realpath(sys.prefix)):
        return
    import site

    folders = site.getsitepackages() + [site.getusersitepackages(), site.getuserbase() + "/bin", sys.prefix + "/bin"]
    folders = [os.path.realpath(folder) for folder in folders]

    def refuse(event, args):
        writes = event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)
        if writes or event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir", "shutil.rmtree"):
            for path in args[: 2 if event == "os.rename" else 1]:
                real = "" if isinstance(path, int) else os.path.realpath(os.fsdecode(path))
                exists = event == "os.mkdir" and os.path.isdir(real)
                # pip sets a folder such as bin aside as ~in.
                aside = "/~" in real and any(real.startswith(os.path.dirname(folder) + "/~") for folder in folders)
                if not exists and (aside or any(inside(folder, real) for folder in folders)):
                    raise PermissionError(13, "A copy may not change your own Python. Use the python3 on PATH", path)

    sys.addaudithook(refuse)


def run_hidden_file():
    """This file hides any other of its name."""
    from importlib import machinery

    here = os.path.dirname(__file__)
    other = machinery.PathFinder.find_spec("sitecustomize", [path for path in sys.path if path != here])
    if other and other.loader:
        from importlib.util import module_from_spec

        sys.modules["sitecustomize"] = module_from_spec(other)
        other.loader.exec_module(sys.modules["sitecustomize"])


if sys.version_info[0] > 2 and "CLAUDOR_COPY" in os.environ:
    has_checkout = redirect(os.environ["CLAUDOR_CHECKOUT"], os.environ["CLAUDOR_COPY"])
    if sys.version_info >= (3, 8) and {"install", "uninstall", "develop"} & set(sys.argv[1:]):
        name = os.path.basename(sys.argv[0])
        if name.startswith("pip") or name in ("-m", "setup.py"):
            guard_install(os.environ["CLAUDOR_COPY"], has_checkout)
    run_hidden_file()
`;

export function pythonRedirect(
  checkout: string,
  copy: string,
  env: Record<string, string>,
): Record<string, string> {
  const folder = join(stateHome(), "lib", `python-${Bun.hash(SITE_CUSTOMIZE).toString(36)}`);
  const file = join(folder, "sitecustomize.py");
  if (!existsSync(file)) writePrivate(file, SITE_CUSTOMIZE);
  return {
    CLAUDOR_CHECKOUT: checkout,
    CLAUDOR_COPY: copy,
    PYTHONPATH: env.PYTHONPATH ? `${folder}:${env.PYTHONPATH}` : folder,
  };
}
