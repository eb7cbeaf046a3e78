/** Real toolchains, found where a test's throwaway HOME can use them. scripts/install-test-tools.sh installs them. */
import { join } from "node:path";

/** Goes after a sandbox's own `binDir`. */
export const TOOLCHAIN_PATH = [
  join(import.meta.dir, "../../.tools/toolchains/bin"),
  "/usr/bin:/bin:/usr/local/bin:/opt/homebrew/bin",
].join(":");

const announced = new Set<string>();

/** For `skipIf`. Each need is a program, or a Python module as `python3:pytest`. Prints the reason, once. */
export function skipToolchain(...needs: string[]): boolean {
  const missing = needs.filter((need) => {
    const [name, module] = need.split(":");
    const program = Bun.which(name, { PATH: TOOLCHAIN_PATH });
    return !program || (module && !Bun.spawnSync([program, "-c", `import ${module}`], { env: {} }).success);
  });
  for (const need of missing.filter((need) => !announced.has(need))) {
    console.warn(`Skipping: ${need} is not installed (scripts/install-test-tools.sh)`);
    announced.add(need);
  }
  return missing.length > 0;
}
