// What a command left running, and whether stopping that could leave a file half written.
import { readdirSync, readlinkSync } from "node:fs";
import { ps } from "./identity.ts";
import { type ListedProcess, listProcesses, readProc, withDescendants } from "./list-processes.ts";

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
  /^(\S+ )?(\S*\/)?(npm|npx|pnpm|yarn|bun|concurrently|run-p|turbo|make|just|go|cargo|uv|poetry|bundle|dotnet)(\.c?js)?( |$)(?!(run )?\S+\.([cm]?[jt]sx?|dll)( |$))/;
const SLEEP = /^(\S*\/)?sleep /;
/** What only passes output on, or never ends. */
const IDLE = /^(\S*\/)?((tee|cat)( |$)|sleep inf|tail (.* )?-[fF]\b)/;
/** What servers and watchers keep beside them. */
const WORKER =
  /esbuild --service|\bmultiprocessing\.resource_tracker\b|jest-worker|\.next\/\S+\.js|sass\.snapshot|workerd serve|typingsInstaller|proc-macro-srv|GradleWorkerMain/;
/** The parts of a command line that do no work. */
const GLUE = /^((\S*\/)?(ba|z|da|k)?sh( -\S+)*|(cd|export|source|\.|echo|sleep|wait|disown)( .*)?|\w+=\S*|)$/;

/** A command, or an agent's words for one, that starts a server, a watcher or a build daemon. */
const SERVICE = new RegExp(
  [
    /(^|[ /])(serve|runserver|watch|nodemon|uvicorn|gunicorn|watchman|sccache|dmypy|gopls|rust-analyzer|clangd)( |$)/,
    /\b(npm|pnpm|yarn|bun|deno)( run| task)? ((dev|start|preview)( |$)|watch\b)|\b(next|nuxt|astro|vite|wrangler) dev\b/,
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

/** Whether a command line, or an agent's words for one, starts a service and nothing else. */
export function namesOnlyServices(line: string): boolean {
  const parts = line
    .replace(/\d?>&\d|&>/g, "")
    .split(/[;&|\n()`'",]|\s(?:and|then)\s/)
    .map((part) => part.trim())
    .filter((part) => !GLUE.test(part) && !IDLE.test(part));
  return parts.length > 0 && parts.every((part) => SERVICE.test(part));
}

/** The live processes of a job that `choose` picks, one for each tree of them. It is also given every process. */
export function findLeftovers(
  job: string,
  choose: (own: JobProcess[], all: ListedProcess[]) => JobProcess[] = (own) => own,
): Leftover[] {
  const all = listProcesses(`CLAUDOR_JOB=${job}`);
  const own = all.filter(({ marked, pid }) => marked && pid !== process.pid).map(inspect);
  const chosen = choose(own, all).filter(({ command }) => command);
  const isChosen = (id: number): boolean => chosen.some(({ pid }) => pid === id);
  // A child with an environment of its own is still a part of its parent's work.
  const unmarked = all.filter(({ marked, pid }) => !marked && !isChosen(pid));
  const bare = withDescendants(unmarked, ({ parent }) => isChosen(parent)).map(inspect);
  const children = Map.groupBy([...chosen, ...bare], ({ parent }) => parent);
  const treeOf = (top: JobProcess): JobProcess[] => [top, ...(children.get(top.pid) ?? []).flatMap(treeOf)];
  // A name or a port speaks for one process. Whatever else runs under it may be a generator.
  const serves = ({ pid, command }: JobProcess): boolean => {
    const parts = (children.get(pid) ?? []).filter((each) => !HOUSEKEEPING.test(each.command));
    if ((!INLINE_SCRIPT.test(command) && SERVICE.test(command)) || isWaiting(pid)) {
      const isOwn = (part: string): boolean => SLEEP.test(part) || WORKER.test(part);
      if (!isShell(command) || parts.every((each) => isOwn(each.command)))
        return parts.every((each) => isOwn(each.command) || serves(each));
    }
    if (IDLE.test(command)) return true;
    const isGlue = isShell(command) ? onlyWaits(pid, children.get(pid) ?? []) : LAUNCHER.test(command);
    return isGlue && parts.every(serves) && parts.some((each) => !IDLE.test(each.command));
  };
  return chosen
    .filter(({ parent, command }) => !isChosen(parent) && !HOUSEKEEPING.test(command))
    .map((top) => {
      const tree = treeOf(top);
      return {
        // An agent wraps its commands in a long script of its own.
        command: (tree.find(({ command }) => !isShell(command) || command.length < 200) ?? top).command,
        isService: SLEEP.test(top.command) || serves(top),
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

/** Whether a shell is asleep with no child but these. One that runs many short commands is often seen with none. */
function onlyWaits(pid: number, known: ListedProcess[]): boolean {
  const state = (): string =>
    readProc(`${pid}`, "status")
      .match(/^(State|\w+_switches):.*/gm)
      ?.join() ?? "";
  const before = state();
  const children = readProc(`${pid}`, `task/${pid}/children`).match(/\d+/g) ?? [];
  const isKnown = (child: string): boolean => known.some((each) => each.pid === Number(child));
  return !/^State:\s*[RD]/.test(before) && children.every(isKnown) && state() === before;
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
