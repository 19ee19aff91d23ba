//! Files that are kept as inputs for tests, and may well be broken on purpose.

use bstr::{BStr, ByteSlice};

use crate::paths::folder_of;

const SAMPLES: &str = "fixtures __fixtures__ __testfixtures__ testdata test-data test_data";
const TESTS: &str = "test tests testing testsuite __tests__ spec e2e";
const SAMPLES_OF_TESTS: &str =
    "ui compile-fail compile_fail fixture samples snapshots cases data roots resources input inputs";

pub fn is_sample(path: &BStr) -> bool {
    let is_one_of = |names: &str, folder: &[u8]| names.split(' ').any(|name| name.as_bytes() == folder);
    let folders = || folder_of(path).split_str("/");
    folders().any(|folder| is_one_of(SAMPLES, folder))
        || folders().skip_while(|folder| !is_one_of(TESTS, folder)).any(|folder| is_one_of(SAMPLES_OF_TESTS, folder))
}
