//! Weighs the evidence. A score is roughly a log of odds, and one of 0 or more earns a comment.
//! docs/rules/missed-fix.md says where the weights come from.

use super::evidence::{EditEvidence, Evidence};
use super::kind::EditKind;

const BASELINE: f32 = -6.5;
/// From here on a copy is a twin, whatever else the change does.
const TWIN_SIMILARITY: f32 = 0.85;

fn when(holds: bool, weight: f32) -> f32 {
    if holds { weight } else { 0.0 }
}

fn diminishing(amount: f32) -> f32 {
    amount.ln_1p()
}

impl EditEvidence {
    /// Whether even a perfect copy could earn a comment, and so is worth looking for.
    pub fn may_be_a_fix(self) -> bool {
        let perfect = Evidence {
            edit: self,
            context: 1.0,
            shared_words: 12.0,
            site_vocabulary: 1.0,
            is_exact_site: true,
            extra_statements: 0,
            similarity: 1.0,
            is_in_same_function: false,
            has_missing_name: false,
            has_unseen_name: false,
            has_foreign_word: false,
            fitting_share: 1.0,
        };
        perfect.score() >= 0.0
    }

    /// A changed test or operator is hardly ever anything but a correction.
    fn is_pointed(self) -> bool {
        matches!(self.kind, EditKind::Guard | EditKind::Condition | EditKind::Arithmetic)
            && !self.uses_new_name
            && !self.intent.tidies
    }

    fn score(self) -> f32 {
        use EditKind::*;
        let only_rearranges = matches!(self.kind, Expression | Rewrite) && self.words_gained + self.words_lost == 0;
        let kind = match self.kind {
            Cosmetic | Reporting => f32::NEG_INFINITY,
            Guard | Condition | Arithmetic | Release | Removal | Callee => 0.0,
            Operand | Addition | Typing | Expression | Rewrite => -0.9,
        };
        let intent = self.intent;
        kind + when(only_rearranges, -2.5) - 0.8 * diminishing(self.words_lost as f32)
            + when(self.uses_new_name, -0.4)
            + when(self.drops_retired_name, -1.5)
            + when(intent.fixes, 1.45)
            + when(intent.names_a_defect, 1.0)
            + when(intent.tidies, -1.75)
            + when(intent.adds, -0.75)
    }
}

impl Evidence {
    pub fn score(&self) -> f32 {
        let edit = self.edit;
        let is_plain_case = self.similarity >= TWIN_SIMILARITY
            && self.is_exact_site
            && edit.is_pointed()
            && !self.has_unseen_name
            && !self.has_missing_name;
        let likeness = 2.4 * self.similarity + 1.3 * diminishing(self.shared_words) + 1.15 * self.site_vocabulary + when(self.is_exact_site, 0.8)
            - 0.9 * diminishing(self.extra_statements as f32)
            // A block is compared over a few statements, which are alike more easily than functions are.
            + when(self.is_in_same_function, -2.6);
        let fit = 1.95 * self.fitting_share
            + when(self.has_missing_name, -0.5)
            + when(self.has_unseen_name, -0.4)
            + when(self.has_foreign_word, -1.2);
        let is_feature = edit.kind == EditKind::Addition
            && (edit.uses_new_name || self.has_unseen_name || self.has_missing_name)
            && !edit.intent.fixes;
        // Fixes are mostly small changes outside the tests.
        let setting = match is_plain_case {
            true => 0.5 - 1.1 * (edit.changed_functions.min(3) as f32).ln() + when(edit.is_in_test, -1.5),
            false => -1.1 * (edit.changed_functions.min(16) as f32).ln() + when(edit.is_in_test, -4.8),
        };
        BASELINE + edit.score() + likeness + fit + setting + when(is_feature, -1.5)
    }

    pub fn confidence(&self) -> f32 {
        1.0 / (1.0 + (0.8 - self.score()).exp())
    }

    /// Whether a second place in one copy is alike enough to be patched as well.
    pub fn is_a_further_block(&self) -> bool {
        self.is_exact_site && self.site_vocabulary >= 0.95 && self.context >= 0.7
    }

    /// Whether the edit goes into a patch that another edit has earned.
    pub fn fits_beside_another(&self) -> bool {
        !self.has_missing_name && self.context >= 0.5
    }
}
