import { type Authors, type Vendor, vendorOfModel } from "../../agents/vendor.ts";
import { git } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import type { Range } from "./kind.ts";

/** The addresses that agents sign their commits with. A person's name, such as Claude, tells nothing. */
const SIGNATURES: [RegExp, Vendor][] = [
  [/<noreply@anthropic\.com>/i, "anthropic"],
  [/<(noreply|codex)@openai\.com>/i, "openai"],
];

/** The vendors that the commits name as an author or co-author, and null if one commit names none. */
export async function signedAuthors(repo: Repo, { from, to }: Range): Promise<Authors> {
  const format = "--format=%an <%ae>%n%(trailers:key=Co-authored-by,valueonly,unfold)%x00";
  const log = await git(repo, [
    "rev-list",
    "--no-commit-header",
    "--no-merges",
    format,
    `${from}..${to}`,
    "--",
  ]);
  const authors = log
    .split("\0")
    .slice(0, -1)
    .flatMap((commit): Authors => {
      const vendors = commit.split("\n").flatMap((signer) => vendorOfSigner(signer) ?? []);
      return vendors.length > 0 ? vendors : [null];
    });
  return authors.length > 0 ? [...new Set(authors)] : [null];
}

function vendorOfSigner(signer: string): Vendor | null {
  const vendor = SIGNATURES.find(([address]) => address.test(signer))?.[1];
  // An agent can run another vendor's model, and then signs with that name.
  return vendor ? (vendorOfModel(signer.replace(/<.*/, "")) ?? vendor) : null;
}
