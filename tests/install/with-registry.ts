// Not named .test.ts, because the suite runs offline. scripts/test-installs.sh runs this file.
import { test } from "bun:test";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { addToPath, expectToDelegate, freshMachine, lend, ROOT } from "./machine.ts";

const NETWORK = /^((https?|no)_proxy|npm_config_registry|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR))$/i;

/** A fresh machine that can reach the registry, with a clone of the project's last commit. */
async function connectedMachine() {
  const machine = await freshMachine();
  const clone = join(machine.top, "clone");
  await machine.git("clone", "-q", ROOT, clone);
  const network = Object.entries(process.env).filter(([name]) => NETWORK.test(name));
  Object.assign(machine.env, Object.fromEntries(network), { clone, url: `git+${pathToFileURL(clone)}` });
  return machine;
}

test("install.sh in a fresh clone, with npm and no Bun", async () => {
  await using machine = await connectedMachine();
  const takeBack = lend(machine, "node", "npm");
  await machine.sh('"$clone/scripts/install.sh"; rm -rf "$clone"');
  takeBack();
  addToPath(machine, join(machine.home, ".local/bin"));
  await expectToDelegate(machine);
});

test.each([
  ["npm", ["node", "npm"], 'npm install --global --ignore-scripts --prefix ~/npm "$url"', "npm/bin"],
  ["bun", ["bun"], 'bun add --global "$url"', ".bun/bin"],
])("%s from a git URL", async (_name, programs, install, bin) => {
  await using machine = await connectedMachine();
  const takeBack = lend(machine, ...programs);
  addToPath(machine, join(machine.home, bin));
  // The first use builds it.
  await machine.sh(`${install}; rm -rf "$clone"; claudor --version`);
  takeBack();
  await expectToDelegate(machine);
});
