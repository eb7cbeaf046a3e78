// Ninja builds a file again when its command differs, and CMake's commands hold the folder's path. So Ninja's two
// records are moved with the rest. Whatever is not understood here costs a rebuild and nothing else.
import { type Bytes, decode, fromLatin1, toBuffer } from "../../../git/bytes.ts";
import { childEnv } from "../../../process/child-env.ts";

type Move = (content: Bytes) => Bytes;

/** The first is for versions 5 and 6 of the log. */
const COMMAND_HASHES = [
  (command: Bytes) => Bun.hash.murmur64v2(toBuffer(command), 0xdecafbaddecafbadn).toString(16),
  (command: Bytes) => Bun.hash.rapidhash(toBuffer(command), 0xbdd89aa982704029n).toString(16),
];

/** The `.ninja_log` of `folder`. A command that it holds the hash of gets the hash of its moved twin. */
export async function moveNinjaLog(log: Buffer, folder: Bytes, move: Move): Promise<Buffer> {
  const twins = new Map<string, string>();
  for (const command of await commandsIn(folder)) {
    const moved = move(command);
    for (const hash of COMMAND_HASHES) twins.set(hash(command), hash(moved));
  }
  const rehashed = log.toString("latin1").replace(/(?<=\t)\w+$/gm, (hash) => twins.get(hash) ?? hash);
  return toBuffer(move(fromLatin1(rehashed)));
}

/** This only reads the build's files. */
async function commandsIn(folder: Bytes): Promise<Bytes[]> {
  try {
    const ninja = Bun.spawn(["ninja", "-C", decode(folder), "-t", "compdb"], {
      env: childEnv(),
      stderr: "ignore",
    });
    const listing = Buffer.from(await ninja.stdout.bytes()).toString("latin1");
    return JSON.parse(listing).map(({ command }: { command: string }) => fromLatin1(command));
  } catch {
    return [];
  }
}

const DEPS_HEADER = Buffer.from("# ninjadeps\n\x04\0\0\0", "latin1");
const IS_LIST = 2 ** 31;
/** A copy's times are rounded, and an output that is newer than its list of headers is built again. */
const ROUNDING_NS = 2000n;

/** A `.ninja_deps`, which holds paths and, for each output, a list of their numbers. Null for any other format. */
export function moveNinjaDeps(content: Buffer, move: Move): Buffer | null {
  if (!content.subarray(0, DEPS_HEADER.length).equals(DEPS_HEADER)) return null;
  const records: Buffer[] = [DEPS_HEADER];
  for (let at = DEPS_HEADER.length; at + 4 <= content.length; ) {
    const head = content.readUInt32LE(at);
    const end = at + 4 + (head % IS_LIST);
    if (end > content.length || end - at < (head >= IS_LIST ? 16 : 8)) return null;
    if (head >= IS_LIST) {
      const list = Buffer.from(content.subarray(at, end));
      list.writeBigUInt64LE(BigInt.asUintN(64, list.readBigUInt64LE(8) + ROUNDING_NS), 8);
      records.push(list);
    } else {
      const path = toBuffer(
        move(fromLatin1(content.toString("latin1", at + 4, end - 4).replace(/\0+$/, ""))),
      );
      const record = Buffer.alloc(4 + Math.ceil(path.length / 4) * 4);
      record.writeUInt32LE(record.length);
      path.copy(record, 4);
      records.push(record, content.subarray(end - 4, end));
    }
    at = end;
  }
  return Buffer.concat(records);
}
