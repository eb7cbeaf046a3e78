import type { Bytes } from "../../../git/bytes.ts";
import type { Manifest } from "../manifest.ts";

export interface Destination {
  path: string;
  /** Where its manifest is kept. */
  folder: string;
  /** What the copy got before. It is updated, and saved. */
  manifest: Manifest;
  /** A job's own files are among those that were brought, so no crash may leave one that could pass for the job's. */
  holdsWork: boolean;
  /** Paths that are not to be touched, whatever the checkout has. */
  isJobs?(path: Bytes): boolean;
}

/** We must be able to fill and empty it. */
export function folderMode(inCheckout: number): number {
  return (inCheckout & 0o777) | 0o700;
}
