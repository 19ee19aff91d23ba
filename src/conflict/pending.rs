//! Stands in for the languages until they arrive.

use std::ops::Range;

use bstr::BStr;

pub struct Language;

impl Language {
    pub fn of(_: &BStr) -> Option<Self> {
        None
    }
}

pub fn parses(_: &BStr, _: &[u8]) -> bool {
    true
}

pub fn whole_items(_: &BStr, _: &[u8], _: Range<u32>) -> Option<Vec<String>> {
    None
}

pub fn findings(_: &super::Combination) -> crate::error::Result<Vec<super::Finding>> {
    Ok(Vec::new())
}
