// Looking for tests among thousands of files is a tenth of a read, so the record of such a change notes them.
import * as s from "../../schema.ts";
import type { Job } from "../job.ts";
import { changedTests, knownTests, TEST_PATH } from "../outcome.ts";

const MANY_FILES = 1000;

export const NotedTests = s.optional(s.object({ of: s.string, paths: s.strings }));
type NotedTests = s.Infer<typeof NotedTests>;

export function noteTests(job: Job): NotedTests {
  return job.files.length < MANY_FILES ? undefined : { of: stampOf(job), paths: changedTests(job) };
}

export function recallTests(job: Job, noted: NotedTests): void {
  if (noted && noted.of === stampOf(job)) knownTests.set(job.files, noted.paths);
}

/** Another version of claudor may rewrite the files and keep the note, or tell tests in another way. */
function stampOf({ base, tree, files }: Job): string {
  return `${base} ${tree} ${files.length} ${Bun.hash.crc32(TEST_PATH.source)}`;
}
