// Any Python on the machine may have the checkout installed as editable, and a command can name any of them.
// So each one is told, as it starts, to import from the copy whatever it would import from the checkout.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { writePrivate } from "../../agents/files.ts";
import { cacheFolder } from "../../store/paths.ts";

const SITE_CUSTOMIZE = `# Written by claudor. Imports from a copy what would be imported from its checkout.
import os
import sys


def redirect(checkout, copy):
    from importlib import machinery

    def inside(folder, path):
        return (path + "/").startswith(folder + "/")

    def move(path):
        real = os.path.realpath(path)
        if not os.path.isabs(path) or not inside(checkout, real) or inside(os.path.realpath(copy), real):
            return path
        twin = copy + real[len(checkout):]
        # A checkout such as the home folder may hold Python itself, which the copy lacks.
        prefix = os.path.realpath(sys.base_prefix)
        installed = "/site-packages" in real or (inside(checkout, prefix) and inside(prefix, real))
        return path if installed and not os.path.exists(twin) else twin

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
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            for package, path in getattr(module, "MAPPING", {}).items():
                module.MAPPING[package] = move(path)
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = [move(path) for path in paths]

    # This file hides any other of its name.
    here = os.path.dirname(__file__)
    other = machinery.PathFinder.find_spec("sitecustomize", [path for path in sys.path if path != here])
    if other and other.loader:
        from importlib.util import module_from_spec

        sys.modules["sitecustomize"] = module_from_spec(other)
        other.loader.exec_module(sys.modules["sitecustomize"])


if sys.version_info[0] > 2 and "CLAUDOR_COPY" in os.environ:
    redirect(os.environ["CLAUDOR_CHECKOUT"], os.environ["CLAUDOR_COPY"])
`;

export function pythonRedirect(
  checkout: string,
  copy: string,
  env: Record<string, string>,
): Record<string, string> {
  const folder = join(cacheFolder(), `python-${Bun.hash(SITE_CUSTOMIZE).toString(36)}`);
  const file = join(folder, "sitecustomize.py");
  if (!existsSync(file)) writePrivate(file, SITE_CUSTOMIZE);
  return {
    CLAUDOR_CHECKOUT: checkout,
    CLAUDOR_COPY: copy,
    PYTHONPATH: env.PYTHONPATH ? `${folder}:${env.PYTHONPATH}` : folder,
  };
}
