/** Cursor gives up on a call after 60 seconds. Waiting stops first, and anything else is answered in time. */
export const WAIT_MS = 45_000;
export const CALL_MS = 55_000;

/** Hosts move a longer reply into a file, or refuse it. */
export const MAX_REPLY_LENGTH = 32_000;
