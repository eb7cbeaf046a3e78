// What a command left running, and whether stopping that could leave a file half written.
import { readdirSync, readlinkSync } from "node:fs";
import { ps } from "./identity.ts";
import { type ListedProcess, listProcesses, readProc } from "./list-processes.ts";

/** Time for what is about to end anyway, such as a compiler's helper or a server that was just signalled. */
const GRACE_MS = { service: 200, other: 1000 };

export interface Leftover {
  command: string;
  /** It waits for requests or for edits, and would never have ended. */
  isService: boolean;
  /** The files that it has open for writing, other than logs. */
  writing: string[];
  keys: string[];
}

export interface JobProcess extends ListedProcess {
  command: string;
  variable(name: string): string | undefined;
}

const SHELL = /^(\S*\/)?(ba|z|da|k)?sh( |$)/;
const INLINE_SCRIPT = /^(\S*\/)?(ba|z|da|k)?sh( -\S+)* -\w*c /;
const LAUNCHER =
  /^(\S+ )?(\S*\/)?(npm|npx|pnpm|yarn|bun|concurrently|make|just|go|cargo|uv|poetry|bundle|dotnet)(\.c?js)?( |$)/;
const IDLE = /^(\S*\/)?(sleep |tail (.* )?-[fF]\b)/;

/** A command, or an agent's words for one, that starts a server, a watcher or a build daemon. */
const SERVICE = new RegExp(
  [
    /(^|[ /])(serve|runserver|watch|nodemon|uvicorn|gunicorn|watchman|sccache|dmypy|gopls|rust-analyzer|clangd)( |$)/,
    /\b(npm|pnpm|yarn|bun|deno)( run| task)? (dev|start|preview|watch)\b|\b(next|nuxt|astro|vite|wrangler) dev\b/,
    / --watch(All)?(?!=false)\b|\bhttp\.server\b|\bdev(elopment)?[ _-]?server\b|\b(language-?|lang|ts)server\b/,
    /GradleDaemon|KotlinCompileDaemon|VBCSCompiler|\/nodemode:|\b(nx|turbo)\b.*\bdaemon\b/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "i",
);

/** What tools start for themselves, and nobody waits for. */
const HOUSEKEEPING =
  /^(\S*\/)?(git( -\S+)* (gc|maintenance|fsmonitor--daemon|credential-cache--daemon)|(gpg|ssh)-agent|dirmngr|keyboxd|dbus-\w+)\b|^ssh: |\*\* telemetry \*\*|telemetry\/detached-flush|update-notifier\/check|prisma\/build\/child|cursor-agent\/|\bworker-server$/;

export function namesService(command: string): boolean {
  return SERVICE.test(command);
}

/** The live processes of a job that `choose` picks, one for each tree of them. It is also given every process. */
export function findLeftovers(
  job: string,
  choose: (own: JobProcess[], all: ListedProcess[]) => JobProcess[] = (own) => own,
): Leftover[] {
  const all = listProcesses(`CLAUDOR_JOB=${job}`);
  const own = all.filter(({ marked, pid }) => marked && pid !== process.pid).map(inspect);
  const chosen = choose(own, all).filter(({ command }) => command);
  const children = Map.groupBy(chosen, ({ parent }) => parent);
  const treeOf = (top: JobProcess): JobProcess[] => [top, ...(children.get(top.pid) ?? []).flatMap(treeOf)];
  const serves = ({ pid, command }: JobProcess): boolean =>
    (!INLINE_SCRIPT.test(command) && namesService(command)) ||
    isWaiting(pid) ||
    ((isShell(command) || LAUNCHER.test(command)) && !!children.get(pid)?.every(serves));
  return chosen
    .filter(({ parent, command }) => !chosen.some(({ pid }) => pid === parent) && !HOUSEKEEPING.test(command))
    .map((top) => {
      const tree = treeOf(top);
      return {
        // An agent wraps its commands in a long script of its own.
        command: (tree.find(({ command }) => !isShell(command) || command.length < 200) ?? top).command,
        isService: IDLE.test(top.command) || serves(top),
        writing: tree.flatMap(({ pid }) => openForWriting(pid)),
        keys: tree.map(({ key }) => key),
      };
    });
}

/** Those that are still there after a moment. */
export async function lasting(find: () => Leftover[]): Promise<Leftover[]> {
  const began = performance.now();
  for (;;) {
    const left = find();
    const grace = left.every(({ isService }) => isService) ? GRACE_MS.service : GRACE_MS.other;
    if (left.length === 0 || performance.now() - began > grace) return left;
    await Bun.sleep(100);
  }
}

export function isShell(command: string): boolean {
  return SHELL.test(command);
}

export function inspect(listed: ListedProcess): JobProcess {
  const pid = String(listed.pid);
  const isLinux = process.platform === "linux";
  const command = isLinux
    ? Buffer.from(readProc(pid, "cmdline"), "latin1").toString().replaceAll("\0", " ")
    : ps("-ww", "-o", "command=", "-p", pid);
  const entries = isLinux
    ? readProc(pid, "environ").split("\0")
    : ps("eww", "-o", "command=", "-p", pid).slice(command.trimEnd().length).split(/\s/);
  return {
    ...listed,
    command: command.trim(),
    variable: (name) => entries.find((entry) => entry.startsWith(`${name}=`))?.slice(name.length + 1),
  };
}

/** Whether it listens on a port, or watches files. */
function isWaiting(pid: number): boolean {
  if (process.platform !== "linux") return lsof(pid, "-iTCP", "-sTCP:LISTEN") !== "";
  const held = descriptors(pid).map(({ target }) => target);
  if (held.includes("anon_inode:inotify")) return true;
  return ["net/tcp", "net/tcp6"]
    .flatMap((table) => readProc(String(pid), table).split("\n"))
    .map((row) => row.trim().split(/\s+/))
    .some((fields) => fields[3] === "0A" && held.includes(`socket:[${fields[9]}]`));
}

function openForWriting(pid: number): string[] {
  const isWritable = (fd: string): boolean =>
    /^flags:\s*\d*[12]$/m.test(readProc(String(pid), `fdinfo/${fd}`));
  const paths =
    process.platform === "linux"
      ? descriptors(pid).flatMap(({ fd, target }) => (isWritable(fd) ? target : []))
      : (lsof(pid, "-Fan").match(/(?<=^a[wu]\nn).*/gm) ?? []);
  return paths.filter((path) => path.startsWith("/") && !/\.(log|out|err)$/.test(path));
}

function descriptors(pid: number): { fd: string; target: string }[] {
  try {
    return readdirSync(`/proc/${pid}/fd`).map((fd) => ({
      fd,
      target: readlinkSync(`/proc/${pid}/fd/${fd}`),
    }));
  } catch {
    // It has just closed one, or gone.
    return [];
  }
}

export function lsof(pid: number, ...args: string[]): string {
  try {
    const argv = ["/usr/sbin/lsof", "-w", "-n", "-P", "-a", "-p", String(pid), ...args];
    return Bun.spawnSync(argv, { env: {} }).stdout.toString();
  } catch {
    // A sandbox forbids it.
    return "";
  }
}
