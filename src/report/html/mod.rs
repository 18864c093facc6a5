//! One page that works offline, for a scan or a check.
