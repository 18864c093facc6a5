//! Progress bars. They draw only on a terminal, and one may run inside another.

use std::sync::LazyLock;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

/// The bar is cleared when it is dropped.
pub fn bar(verb: &str, things: &str, count: usize) -> ProgressBar {
    static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);
    let style = ProgressStyle::with_template(&format!("{verb} {{wide_bar}} {{pos}}/{{len}} {things}, {{eta}} left"));
    let bar = ProgressBar::new(count as u64).with_style(style.expect("the template is valid"));
    BARS.add(bar.with_finish(ProgressFinish::AndClear))
}
