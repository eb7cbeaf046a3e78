// Makes some folders read-only to a program, and changes nothing else: it keeps the network, the devices, the
// process ids and every other file.
import { childEnv } from "./child-env.ts";

/** Real paths. The deepest one that holds a file decides. */
export interface Confinement {
  readOnly: string[];
  writable: string[];
}

/** The words to put before a program's own. */
export function confinedBy({ readOnly, writable }: Confinement, platform = process.platform): string[] {
  const rules = [
    ...readOnly.map((path) => ({ path, writes: false })),
    ...writable.map((path) => ({ path, writes: true })),
  ].sort((a, b) => a.path.length - b.path.length);
  if (platform === "darwin") {
    // Paths go in as parameters, so that none is read as a part of the profile.
    const profile = rules.map(
      ({ writes }, at) => `(${writes ? "allow" : "deny"} file-write* (subpath (param "P${at}")))`,
    );
    const parameters = rules.flatMap(({ path }, at) => ["-D", `P${at}=${path}`]);
    return ["/usr/bin/sandbox-exec", ...parameters, "-p", `(version 1)(allow default)${profile.join("")}`];
  }
  const mounts = rules.flatMap(({ path, writes }) => [writes ? "--bind-try" : "--ro-bind-try", path, path]);
  // Root could otherwise take the mounts away again.
  return [
    Bun.which("bwrap") ?? "bwrap",
    "--dev-bind",
    "/",
    "/",
    ...mounts,
    "--cap-drop",
    "CAP_SYS_ADMIN",
    "--",
  ];
}

let trial: Promise<string | null> | undefined;

/** Why no program can be confined here, or null if one can. It is tried once. */
export function confinementObstacle(): Promise<string | null> {
  trial ??= tryConfinement();
  return trial;
}

async function tryConfinement(): Promise<string | null> {
  const argv = [...confinedBy({ readOnly: ["/usr"], writable: [] }), "/bin/sh", "-c", ":"];
  if (!Bun.which(argv[0] as string)) return "bubblewrap is not installed";
  const child = Bun.spawn(argv, {
    cwd: "/",
    env: childEnv(),
    stdout: "ignore",
    stderr: "pipe",
    timeout: 20_000,
  });
  const [complaint, code] = await Promise.all([child.stderr.text(), child.exited]);
  return code === 0 ? null : complaint.trim().split("\n")[0] || "the sandbox does not start";
}
