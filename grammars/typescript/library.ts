// What the standard library gives, as far as the checks follow it. src/lang/resolve/library.rs explains the notation.

interface Any_ {
  op_await(): this;
  op_non_null(): this;
}

declare function String(value: unknown): string;
declare function Number(value: unknown): number;

interface Optional<T> {
  op_non_null(): T;
  op_await(): unknown;
}

// The result of a type guard.
interface is<T> {
  op_narrowed(): T;
}

interface Promise<T> {
  op_await(): T;
  then(next: (value: T) => unknown, otherwise?: unknown): Promise<unknown>;
}

interface Iterable<T> {
  op_item(): T;
  forEach(visit: (item: T) => unknown): void;
}

interface Set<T> extends Iterable<T> {
  add(item: T): this;
}

interface ReadonlyArray<T> extends Iterable<T> {
  op_index(at: unknown): T;
  at(at: number): T | undefined;
  find(isIt: (item: T) => unknown): T | undefined;
  findIndex(isIt: (item: T) => unknown): number;
  some(holds: (item: T) => unknown): boolean;
  every(holds: (item: T) => unknown): boolean;
  map<U>(change: (item: T) => U): U[];
  flatMap(change: (item: T) => unknown): unknown[];
  filter(keep: (item: T) => unknown): this;
  slice(start?: number, end?: number): this;
  concat(...more: unknown[]): this;
}

interface Array<T> extends ReadonlyArray<T> {
  push(item: T, ...more: unknown[]): number;
  pop(): T | undefined;
  shift(): T | undefined;
  sort(order?: (one: T, other: T) => unknown): this;
  reverse(): this;
}

interface Map<K, V> {
  get(key: unknown): V | undefined;
  set(key: K, value: V): this;
  values(): Iterable<V>;
}

interface WeakMap<K, V> extends Map<K, V> {}

interface Record<K, V> {
  op_index(key: unknown): V;
}
