// What the standard library gives, as far as the checks follow it. src/lang/resolve/library.rs explains the notation.
// `&T` is a `T` that may or may not be borrowed.

trait Any_ {
    fn clone(&self) -> &Self;
    fn default() -> Self;
    fn to_string(&self) -> String;
}

fn Some<T>(value: T) -> Option<T>;
fn Ok<T, E>(value: T) -> Result<T, E>;
fn Err<T, E>(error: E) -> Result<T, E>;

// An operator's operands must be of one type, if they are of these.
trait Operand {
    fn op_operand(self) -> &Self;
}
trait Scalar: Operand {
    fn op_deref(self) -> &Self;
}
macro_rules! each {
    ($kind:ident: $($name:ident)*) => { $(struct $name; impl $kind for $name {})* };
}
each!(Scalar: bool char integer float i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64);
each!(Operand: tuple Ordering str String DateTime NaiveDate NaiveDateTime Uuid Url);

struct Range<T>;
impl<T> Operand for Range<T> {}
impl<T> Iterator<T> for Range<T> {}

impl str {
    fn len(&self) -> usize;
    fn trim(&self) -> &str;
    fn to_owned(&self) -> String;
    fn to_uppercase(&self) -> String;
    fn to_lowercase(&self) -> String;
}
impl String {
    fn new() -> String;
    fn from<T>(value: T) -> String;
    fn with_capacity(capacity: usize) -> String;
    fn len(&self) -> usize;
    fn as_str(&self) -> &str;
    fn trim(&self) -> &str;
    fn to_owned(&self) -> String;
}
struct Path;
impl Path {
    fn new<S>(path: S) -> &Path;
    fn join<S>(&self, path: S) -> PathBuf;
    fn to_path_buf(&self) -> PathBuf;
}
struct PathBuf;
impl PathBuf {
    fn new() -> PathBuf;
    fn from<S>(path: S) -> PathBuf;
    fn join<S>(&self, path: S) -> PathBuf;
    fn as_path(&self) -> &Path;
}

trait Maybe<T>: Operand {
    fn op_try(self) -> T;
    fn unwrap(self) -> T;
    fn expect(self, message: &str) -> T;
    fn unwrap_or(self, other: T) -> T;
    fn unwrap_or_else<F>(self, other: F) -> T;
    fn unwrap_or_default(self) -> T;
    fn context<C, E>(self, context: C) -> Result<T, E>;
    fn with_context<C, E>(self, context: C) -> Result<T, E>;
    fn into_iter(self) -> Iterator<&T>;
    fn iter(&self) -> Iterator<&T>;
}
struct Option<T>;
impl<T> Maybe<T> for Option<T> {
    fn in_Some(self) -> &T;
    fn as_ref(&self) -> Option<&T>;
    fn as_mut(&self) -> Option<&T>;
    fn cloned(self) -> Option<&T>;
    fn copied(self) -> Option<&T>;
    fn take(&self) -> Option<&T>;
    fn or<O>(self, other: O) -> Option<&T>;
    fn or_else<F>(self, other: F) -> Option<&T>;
    fn filter(self, keep: fn(&T) -> bool) -> Option<&T>;
    fn map<U>(self, f: fn(&T) -> U) -> Option<&U>;
    fn and_then<U>(self, f: fn(&T) -> Option<U>) -> Option<&U>;
    fn is_some_and(self, f: fn(&T) -> bool) -> bool;
    fn ok_or<X, E>(self, error: X) -> Result<T, E>;
    fn ok_or_else<F, E>(self, error: F) -> Result<T, E>;
}
struct Result<T, E>;
impl<T, E> Maybe<T> for Result<T, E> {
    fn in_Ok(self) -> &T;
    fn in_Err(self) -> &E;
    fn unwrap_err(self) -> &E;
    fn expect_err(self, message: &str) -> &E;
    fn ok(self) -> Option<T>;
    fn err(self) -> Option<E>;
    fn as_ref<X>(&self) -> Result<&T, X>;
    fn as_mut<X>(&self) -> Result<&T, X>;
    fn map<U>(self, f: fn(&T) -> U) -> Result<&U, E>;
    fn and_then<U>(self, f: fn(&T) -> Result<U, E>) -> Result<&U, E>;
    fn map_err<X>(self, f: fn(&E) -> _) -> Result<T, X>;
    fn is_ok_and(self, f: fn(&T) -> bool) -> bool;
}
struct Future<T>;
impl<T> Operand for Future<T> {
    fn op_await(self) -> T;
}

trait Pointer<T> {
    fn as_ref(&self) -> &T;
    fn as_mut(&self) -> &T;
}
macro_rules! pointers {
    ($($name:ident)*) => { $(struct $name<T>; impl<T> Pointer<T> for $name<T> { fn new(value: T) -> $name<T>; })* };
}
pointers!(Box Rc Arc);
struct RefCell<T>;
impl<T> RefCell<T> {
    fn new(value: T) -> RefCell<T>;
    fn borrow(&self) -> &T;
    fn borrow_mut(&self) -> &T;
}
// Whether a lock gives a result or a future depends on its library.
struct Locked<T>;
impl<T> Locked<T> {
    fn unwrap(self) -> &T;
    fn expect(self, message: &str) -> &T;
    fn op_await(self) -> &T;
}
struct Mutex<T>;
impl<T> Mutex<T> {
    fn new(value: T) -> Mutex<T>;
    fn lock(&self) -> Locked<T>;
}
struct RwLock<T>;
impl<T> RwLock<T> {
    fn new(value: T) -> RwLock<T>;
    fn read(&self) -> Locked<T>;
    fn write(&self) -> Locked<T>;
}

trait Items<T> {
    fn op_item(self) -> &T;
    fn len(&self) -> usize;
    fn iter(&self) -> Iterator<&T>;
    fn iter_mut(&self) -> Iterator<&T>;
    fn into_iter(self) -> Iterator<&T>;
    fn retain(&self, keep: fn(&T) -> bool);
}
trait Row<T>: Items<T> {
    fn op_index(&self, at: usize) -> &T;
    fn op_index(&self, at: Range) -> &[T];
    fn get(&self, at: usize) -> Option<&T>;
    fn get(&self, at: Range) -> Option<&[T]>;
    fn first(&self) -> Option<&T>;
    fn last(&self) -> Option<&T>;
    fn first_mut(&self) -> Option<&T>;
    fn last_mut(&self) -> Option<&T>;
    fn drain<R>(&self, range: R) -> Iterator<&T>;
    fn sort_by_key<K>(&self, key: fn(&T) -> K);
    fn as_slice(&self) -> &[T];
    fn to_vec(&self) -> Vec<&T>;
}
struct slice<T>;
impl<T> Row<T> for slice<T> {}
struct Vec<T>;
impl<T> Row<T> for Vec<T> {
    fn new() -> Vec<T>;
    fn with_capacity(capacity: usize) -> Vec<T>;
    fn push(&self, item: T);
    fn pop(&self) -> Option<&T>;
    fn remove(&self, at: usize) -> &T;
}
struct VecDeque<T>;
impl<T> Row<T> for VecDeque<T> {
    fn pop_front(&self) -> Option<&T>;
    fn pop_back(&self) -> Option<&T>;
    fn front(&self) -> Option<&T>;
    fn back(&self) -> Option<&T>;
}
struct HashSet<T>;
impl<T> Items<T> for HashSet<T> {}
struct BTreeSet<T>;
impl<T> Items<T> for BTreeSet<T> {}

trait Table<K, V> {
    fn op_item(self) -> (&K, &V);
    fn op_index<Q>(&self, key: Q) -> &V;
    fn len(&self) -> usize;
    fn get<Q>(&self, key: Q) -> Option<&V>;
    fn get_mut<Q>(&self, key: Q) -> Option<&V>;
    fn remove<Q>(&self, key: Q) -> Option<&V>;
    fn keys(&self) -> Iterator<&K>;
    fn values(&self) -> Iterator<&V>;
    fn values_mut(&self) -> Iterator<&V>;
    fn into_values(self) -> Iterator<&V>;
    fn iter(&self) -> Iterator<(&K, &V)>;
    fn iter_mut(&self) -> Iterator<(&K, &V)>;
    fn into_iter(self) -> Iterator<(&K, &V)>;
}
macro_rules! tables {
    ($($name:ident)*) => { $(struct $name<K, V>; impl<K, V> Table<K, V> for $name<K, V> {})* };
}
tables!(HashMap BTreeMap IndexMap);

trait Iterator<T> {
    fn op_item(self) -> &T;
    fn into_iter(self) -> Iterator<&T>;
    fn rev(self) -> Iterator<&T>;
    fn cloned(self) -> Iterator<&T>;
    fn copied(self) -> Iterator<&T>;
    fn peekable(self) -> Iterator<&T>;
    fn skip(self, count: usize) -> Iterator<&T>;
    fn take(self, count: usize) -> Iterator<&T>;
    fn chain<I>(self, other: I) -> Iterator<&T>;
    fn filter(self, keep: fn(&T) -> bool) -> Iterator<&T>;
    fn skip_while(self, skip: fn(&T) -> bool) -> Iterator<&T>;
    fn take_while(self, keep: fn(&T) -> bool) -> Iterator<&T>;
    fn enumerate(self) -> Iterator<(usize, &T)>;
    fn map<U>(self, f: fn(&T) -> U) -> Iterator<&U>;
    fn filter_map<U>(self, f: fn(&T) -> Option<U>) -> Iterator<&U>;
    fn flat_map<U>(self, f: fn(&T) -> _) -> Iterator<U>;
    fn next(&self) -> Option<&T>;
    fn last(self) -> Option<&T>;
    fn nth(&self, at: usize) -> Option<&T>;
    fn find(&self, is_it: fn(&T) -> bool) -> Option<&T>;
    fn find_map<U>(&self, f: fn(&T) -> Option<U>) -> Option<&U>;
    fn max_by_key<K>(self, key: fn(&T) -> K) -> Option<&T>;
    fn min_by_key<K>(self, key: fn(&T) -> K) -> Option<&T>;
    fn position(&self, is_it: fn(&T) -> bool) -> Option<usize>;
    fn any(&self, holds: fn(&T) -> bool) -> bool;
    fn all(&self, holds: fn(&T) -> bool) -> bool;
    fn for_each(self, f: fn(&T));
}
