import { symlinkSync } from "node:fs";
import { join } from "node:path";
import type { Sandbox } from "./sandbox.ts";

const GH = Bun.which("gh");
if (!GH) console.warn("Skipping: pull requests need gh (scripts/install-test-tools.sh)");
export const noGh = !GH;

export const GH_TOKEN = "made-up-token";

/**
 * Gives the sandbox the real gh, and a stand-in for the API of the repository at `url`, on a socket.
 * It takes only `GH_TOKEN`, knows the pull request `pull`, and numbers a new one 8.
 */
export function standInGitHub(repo: Sandbox, url: string, pull?: { number: number }) {
  const [login, name] = url.split("/").slice(-2);
  const socket = join(repo.top, "api");
  const opened = [];
  const reply = (data: object) => Response.json({ data });
  const server = Bun.serve({
    unix: socket,
    async fetch(request) {
      if (request.headers.get("authorization") !== `token ${GH_TOKEN}`)
        return Response.json({ message: "Bad credentials" }, { status: 401 });
      const { query, variables } = await request.json();
      if (query.includes("createPullRequest")) {
        opened.push(variables.input);
        return reply({ createPullRequest: { pullRequest: { id: "P8", url: `${url}/pull/8` } } });
      }
      if (query.includes("pullRequests(")) return reply({ repository: { pullRequests: { nodes: [] } } });
      if (query.includes("pullRequest("))
        return variables.pr_number === pull?.number
          ? reply({ repository: { pullRequest: pull } })
          : Response.json({
              errors: [{ type: "NOT_FOUND", message: "Could not resolve to a PullRequest." }],
            });
      const repository = {
        id: "R1",
        name,
        owner: { login },
        viewerPermission: "WRITE",
        defaultBranchRef: { name: "main" },
      };
      return reply({ repository, repo_000: repository, viewer: { login } });
    },
  });
  repo.write(join(repo.home, ".config/gh/config.yml"), `version: "1"\nhttp_unix_socket: ${socket}\n`);
  symlinkSync(GH, join(repo.binDir, "gh"));
  return { opened, [Symbol.dispose]: () => void server.stop(true) };
}
