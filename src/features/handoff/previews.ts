// A bare `--yes` after a preview means that preview, though another session may have written since.
import type { Origin } from "../../jobs/notify/origin.ts";
import * as s from "../../schema.ts";
import { documents } from "../../store/documents.ts";

const Preview = s.object({ transcript: s.string, recipients: s.strings, at: s.number });
type Preview = s.Infer<typeof Preview>;

const KEPT_MS = 86_400_000;

const previews = documents(
  "handoff-preview",
  Preview,
  "Run the handoff without --yes to see its terms again.",
);

/** The last one that this caller was shown in this checkout, and has not agreed to yet. */
export function previewOf(root: string, { host, session }: Origin) {
  const key = JSON.stringify([root, host, session]);
  const isFresh = (preview?: Preview): boolean => !!preview && Date.now() - preview.at < KEPT_MS;
  const last = previews.get(key);
  return {
    last: isFresh(last) ? last : undefined,
    note(shown: Omit<Preview, "at">): void {
      for (const each of previews.keys()) if (!isFresh(previews.get(each))) previews.remove(each);
      previews.set(key, { ...shown, at: Date.now() });
    },
    forget: (): void => previews.remove(key),
  };
}
