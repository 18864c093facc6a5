//! Which language a file is in, by the end of its name.

use super::Language;

const USUAL: [(&str, Language); 7] = [
    (".c", Language::C),
    (".h", Language::C),
    (".java", Language::Java),
    // Code from file systems that know no case.
    (".C", Language::C),
    (".H", Language::C),
    (".JAVA", Language::Java),
    (".Java", Language::Java),
];

#[derive(Clone)]
pub struct Extensions(Vec<(String, Language)>);

impl Extensions {
    /// The usual ones and these. The longest that fits a name counts.
    pub fn with(more: impl IntoIterator<Item = (String, Language)>) -> Self {
        Self(USUAL.map(|(extension, language)| (extension.into(), language)).into_iter().chain(more).collect())
    }

    pub fn language_of(&self, path: &[u8]) -> Option<Language> {
        let fitting = self.0.iter().filter(|(extension, _)| path.ends_with(extension.as_bytes()));
        fitting.max_by_key(|(extension, _)| extension.len()).map(|&(_, language)| language)
    }

    pub fn names(&self) -> Vec<String> {
        self.0.iter().map(|(extension, _)| extension.clone()).collect()
    }
}

impl Default for Extensions {
    fn default() -> Self {
        Self::with([])
    }
}
