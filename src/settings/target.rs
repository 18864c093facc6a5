//! `FILE[:FN]` on the command line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub struct Target {
    pub file: PathBuf,
    /// A function's name, or a line inside it.
    pub function: Option<String>,
}

impl From<OsString> for Target {
    fn from(value: OsString) -> Self {
        // A path may have a colon of its own, as after a Windows drive.
        let parts = value.to_str().and_then(|text| text.rsplit_once(':'));
        match parts.filter(|(_, function)| !function.contains(['/', '\\']) && !Path::new(&value).exists()) {
            Some((file, function)) => Self { file: file.into(), function: Some(function.into()) },
            None => Self { file: value.into(), function: None },
        }
    }
}
