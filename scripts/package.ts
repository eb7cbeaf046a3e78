// Builds what a release holds: for each platform an archive and an npm package, and npm's small main package.
// Usage: bun scripts/package.ts [--out dist/packages] [PLATFORM... | all]   (by default, this machine's platform)
import { chmodSync, cpSync, mkdirSync, mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { $ } from "bun";
import { description, license, name, version } from "../package.json";
import { parseChoice } from "../src/text/choice.ts";
import { compile, reportFailure } from "./compile.ts";

const root = dirname(import.meta.dir);
const PLATFORMS = ["linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64"];
export const THIS_PLATFORM = `${process.platform}-${process.arch}`;

export async function buildPackages(out: string, platforms = [THIS_PLATFORM]): Promise<void> {
  mkdirSync(out, { recursive: true });
  for (const platform of platforms) await packPlatform(out, platform);
  await packMain(out);
}

async function packPlatform(out: string, platform: string): Promise<void> {
  using folder = mkdtempDisposableSync(join(tmpdir(), "claudor-package-"));
  const target = platform === THIS_PLATFORM ? undefined : `bun-${platform}`;
  await compile({ outfile: join(folder.path, "claudor"), target });
  const [os, cpu] = platform.split("-");
  await packForNpm(folder.path, out, {
    name: `${name}-${platform}`,
    description: `The claudor binary for ${platform}`,
    os: [os],
    cpu: [cpu],
    libc: os === "linux" ? ["glibc"] : undefined,
  });
  const archive = join(out, `${name}-${version}-${platform}.tar.gz`);
  // Without the variable, the tar of macOS adds a `._` file for each file's attributes.
  await $`COPYFILE_DISABLE=1 tar -czf ${archive} -C ${folder.path} claudor LICENSE -C ${root} skills`;
}

async function packMain(out: string): Promise<void> {
  using folder = mkdtempDisposableSync(join(tmpdir(), "claudor-package-"));
  const launcher = join(folder.path, "bin/claudor");
  cpSync(join(root, "scripts/npm-launcher.sh"), launcher);
  chmodSync(launcher, 0o755);
  await packForNpm(folder.path, out, {
    name,
    description,
    bin: { claudor: "bin/claudor" },
    optionalDependencies: Object.fromEntries(PLATFORMS.map((platform) => [`${name}-${platform}`, version])),
  });
}

async function packForNpm(folder: string, out: string, manifest: object): Promise<void> {
  cpSync(join(root, "LICENSE"), join(folder, "LICENSE"));
  writeFileSync(join(folder, "package.json"), JSON.stringify({ ...manifest, version, license }, null, 2));
  await $`${process.execPath} pm pack --gzip-level 6 --destination ${out}`.cwd(folder).quiet();
}

if (import.meta.main) {
  try {
    const { values, positionals } = parseArgs({
      options: { out: { type: "string", default: join(root, "dist/packages") } },
      allowPositionals: true,
    });
    const asked = positionals.map((word) => parseChoice(word, "The platform", [...PLATFORMS, "all"]));
    const platforms = asked.includes("all") ? PLATFORMS : asked.length > 0 ? asked : undefined;
    await buildPackages(resolve(values.out), platforms);
    console.log(resolve(values.out));
  } catch (error) {
    reportFailure(error as Error);
  }
}
