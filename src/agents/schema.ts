import * as z from "zod/mini";

/** A field that vendors may drop or change without making the rest of the event unreadable. */
export function maybe<Schema extends z.ZodMiniType>(schema: Schema) {
  return z.catch(z.optional(schema), undefined);
}

export const text = maybe(z.string());

/** A number that is zero when absent. */
export const count = z.catch(z.number(), 0);

type Handlers<Events> = {
  [Type in keyof Events]: [z.ZodMiniType<Events[Type]>, (event: Events[Type]) => void];
};

/** Routes events by their `type`. One that is unknown, or does not fit its schema, is skipped. */
export function on<Events>(handlers: Handlers<Events>): (event: { type?: unknown }) => void {
  return (event) => {
    if (typeof event.type !== "string" || !Object.hasOwn(handlers, event.type)) return;
    const [schema, handle] = handlers[event.type as keyof Events];
    const parsed = schema.safeParse(event);
    if (parsed.success) handle(parsed.data);
  };
}
