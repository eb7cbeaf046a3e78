// Schemas for what claudor itself stores. Every hook reads a record, and zod takes longer to load and to build a
// job's schema than a whole hook may take. These are plain functions, and making one does no work, since a
// command makes hundreds and uses few.

/** Checks freshly parsed JSON and returns it. Defaults are filled in place, so unknown fields survive. */
export type Schema<T> = (value: unknown) => T;
export type Infer<S extends Schema<unknown>> = ReturnType<S>;

export class Mismatch extends Error {
  readonly path: (string | number)[] = [];
}

/** The value, or in words what is wrong with the text. */
export function parseJson<T>(schema: Schema<T>, text: string): { value: T } | { damage: string } {
  try {
    return { value: schema(JSON.parse(text)) };
  } catch (error) {
    if (error instanceof SyntaxError) return { damage: "it is not JSON" };
    if (error instanceof Mismatch)
      return { damage: `${error.path.join(".") || "it"} is not ${error.message}` };
    throw error;
  }
}

export function fits<T>(schema: Schema<T>, value: unknown): value is T {
  try {
    schema(value);
    return true;
  } catch (error) {
    if (error instanceof Mismatch) return false;
    throw error;
  }
}

export function matching<T>(what: string, test: (value: unknown) => value is T): Schema<T> {
  return (value) => (test(value) ? value : expected(what));
}

function expected(what: string): never {
  throw new Mismatch(what);
}

export const string: Schema<string> = (value) => (typeof value === "string" ? value : expected("text"));
export const number: Schema<number> = (value) => (typeof value === "number" ? value : expected("a number"));
export const boolean: Schema<boolean> = (value) =>
  typeof value === "boolean" ? value : expected("true or false");
export const time = matching(
  "a time",
  (value): value is string => typeof value === "string" && !Number.isNaN(Date.parse(value)),
);
export const unknown: Schema<unknown> = (value) => value;

const anyList: Schema<unknown[]> = (value) => (Array.isArray(value) ? value : expected("a list"));
const anyObject = (value: unknown): Record<string, unknown> =>
  typeof value === "object" && value && !Array.isArray(value)
    ? (value as Record<string, unknown>)
    : expected("an object");

type OneOf<T> = Schema<T> & { values: T[] };

export function oneOf<const T extends string | boolean | null>(...values: T[]): OneOf<T> {
  const check = (value: unknown): T =>
    values.includes(value as T) ? (value as T) : expected(values.join(" or "));
  check.values = values;
  return check;
}

export function nullable<T>(schema: Schema<T>): Schema<T | null> {
  return (value) => (value === null ? null : schema(value));
}

export function optional<T>(schema: Schema<T>): Schema<T | undefined> {
  return (value) => (value === undefined ? undefined : schema(value));
}

/** For a field that older records lack. */
export function withDefault<T>(schema: Schema<T>, fallback: NoInfer<T>): Schema<T> {
  return (value) => (value === undefined ? structuredClone(fallback) : schema(value));
}

export function array<T>(item: Schema<T>): Schema<T[]> {
  return (value) => {
    const list = anyList(value);
    for (let at = 0; at < list.length; at++) checkAt(list, at, item);
    return list as T[];
  };
}

export const strings = array(string);

export function pair<A, B>(first: Schema<A>, second: Schema<B>): Schema<[A, B]> {
  return (value) => {
    const list = anyList(value);
    checkAt<number>(list, 0, first);
    checkAt<number>(list, 1, second);
    return list as [A, B];
  };
}

export function record<T>(item: Schema<T>): Schema<Record<string, T>> {
  return (value) => {
    const found = anyObject(value);
    for (const key in found) checkAt(found, key, item);
    return found as Record<string, T>;
  };
}

export type Fields = Record<string, Schema<unknown>>;
type Flat<T> = { [K in keyof T]: T[K] };
type Shape<F extends Fields> = Flat<
  { [K in keyof F as undefined extends Infer<F[K]> ? never : K]: Infer<F[K]> } & {
    [K in keyof F as undefined extends Infer<F[K]> ? K : never]?: Infer<F[K]>;
  }
>;

/** Spread its `fields` into another to extend it. */
export function object<F extends Fields>(fields: F): Schema<Shape<F>> & { fields: F } {
  const check = (value: unknown): Shape<F> => {
    const found = anyObject(value);
    let key = "";
    // As `checkAt`, without a call for each: a full inbox has over ten thousand fields.
    try {
      for (key in fields) {
        const field = found[key];
        const checked = (fields[key] as Schema<unknown>)(field);
        if (checked !== field) found[key] = checked;
      }
    } catch (error) {
      throw under(key, error);
    }
    return found as Shape<F>;
  };
  check.fields = fields;
  return check;
}

/** An object that may lack any of these fields. */
export function partial<F extends Fields>(fields: F): Schema<Partial<Shape<F>>> {
  return (value) => {
    const found = anyObject(value);
    for (const key in fields)
      if (found[key] !== undefined) checkAt(found, key, fields[key] as Schema<unknown>);
    return found as Partial<Shape<F>>;
  };
}

export function omit<F extends Fields, K extends string>(fields: F, ...keys: K[]): Schema<Omit<Shape<F>, K>> {
  return (value) => {
    const found = anyObject(value);
    for (const key in fields)
      if (!keys.includes(key as string as K)) checkAt(found, key, fields[key] as Schema<unknown>);
    return found as Shape<F>;
  };
}

/** For an object whose field `name` is called `earlier` in older records. */
export function renamed<T>(earlier: string, name: keyof NoInfer<T> & string, schema: Schema<T>): Schema<T> {
  return (value) => {
    const found = anyObject(value);
    found[name] ??= found[earlier];
    return schema(found);
  };
}

export function both<A, B>(first: Schema<A>, second: Schema<B>): Schema<A & B> {
  return (value) => second(first(value)) as A & B;
}

/** One of several objects, which the field `tag` tells apart. */
export function tagged<
  Tag extends string,
  V extends (Schema<unknown> & { fields: Record<Tag, OneOf<string>> })[],
>(tag: Tag, ...variants: V): Schema<Infer<V[number]>> {
  return (value) => {
    const found = anyObject(value);
    for (const variant of variants)
      if (variant.fields[tag].values.includes(found[tag] as string))
        return variant(found) as Infer<V[number]>;
    const check = object({ [tag]: oneOf(...variants.flatMap(({ fields }) => fields[tag].values)) });
    return check(found) as Infer<V[number]>;
  };
}

function checkAt<K extends string | number>(
  holder: Record<K, unknown>,
  key: K,
  schema: Schema<unknown>,
): void {
  try {
    const found = holder[key];
    const checked = schema(found);
    if (checked !== found) holder[key] = checked;
  } catch (error) {
    throw under(key, error);
  }
}

function under(key: string | number, error: unknown): unknown {
  if (error instanceof Mismatch) error.path.unshift(key);
  return error;
}
