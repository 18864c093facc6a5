//! Code whose likeness to other code is no news. The gate and `scan` hold back the same kinds.

mod origin;
mod plumbing;

use crate::finding::HeldBack;
use crate::git::Attributes;
use crate::snapshot::Located;
pub use origin::{is_deprecated, is_example, is_generated, is_override, is_test, is_vendored};
pub use plumbing::is_table;

/// Why no copy of this function is worth a comment. A tree outside git has no attributes.
pub fn of_function(located: &Located, attributes: Option<&Attributes>) -> Option<HeldBack> {
    if is_generated(located, attributes) {
        Some(HeldBack::Generated)
    } else if is_vendored(&located.path, attributes) {
        Some(HeldBack::Vendored)
    } else if origin::is_test_code(located, attributes) {
        Some(HeldBack::Test)
    } else {
        plumbing::of_function(&located.function)
    }
}
