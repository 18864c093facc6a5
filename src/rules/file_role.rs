//! See `crate::noise`.
