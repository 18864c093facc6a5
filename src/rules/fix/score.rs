//! Weighs the evidence. A score rises with the log of the odds that a reviewer is glad of the comment.
//! docs/rules/missed-fix.md says where the weights come from.

use super::evidence::{EditEvidence, Evidence};
use super::kind::EditKind;
use super::kinship::Kinship;

const BASELINE: f32 = -12.8;
/// What earns a comment, and what earns a note.
pub const WARNING_SCORE: f32 = -0.8;
pub const NOTE_SCORE: f32 = -1.8;

fn when(holds: bool, weight: f32) -> f32 {
    if holds { weight } else { 0.0 }
}

impl EditEvidence {
    /// Whether even a perfect copy could be reported, and so is worth looking for.
    pub fn may_be_a_fix(self) -> bool {
        let perfect = Evidence {
            edit: self,
            kinship: Kinship { has_same_job: true, ..Kinship::default() },
            context: 1.0,
            matched_tokens: 60.0,
            shared_words: 12.0,
            site_vocabulary: 1.0,
            is_exact_site: true,
            extra_statements: 0,
            similarity: 1.0,
            shared_uses: 1.0,
            shared_variables: 2,
            has_its_words: false,
            was_seen: false,
            only_keeps_up: false,
            is_in_same_function: false,
            is_second_choice: false,
            has_other_origin: false,
            has_missing_name: false,
            has_unseen_name: false,
            has_foreign_word: false,
            fitting_share: 1.0,
        };
        perfect.score() >= NOTE_SCORE
    }

    fn score(self) -> f32 {
        use EditKind::*;
        // The same words, with a variable more or less.
        let only_rearranges = !matches!(self.kind, Guard | Release | Removal)
            && self.words_gained + self.words_lost == 0
            && self.declares_variable;
        let kind = match self.kind {
            Cosmetic | Reporting => f32::NEG_INFINITY,
            _ if only_rearranges || self.moves_elsewhere || self.follows_signature => f32::NEG_INFINITY,
            Value => -0.7,
            NewCase => -1.2,
            Operand | Addition | Typing | Expression | Rewrite => -0.2,
            Removal => -1.0,
            Guard | Condition | Arithmetic | Release | Callee => 0.0,
        };
        let names = when(self.uses_new_name, -1.3) + when(self.drops_retired_name, -1.5)
            - 0.4 * (self.words_lost as f32).ln_1p();
        let intent = self.intent;
        let message = when(intent.fixes, 0.45)
            + when(intent.names_a_defect, 0.7)
            + when(intent.tidies, -0.8)
            + when(intent.adds, -0.6);
        kind + names + message + when(self.changes_header, -2.0)
    }
}

impl Kinship {
    fn score(self) -> f32 {
        when(self.has_same_job, 1.1) + when(self.is_off_topic, -1.2) - self.foreign_topics.ln_1p()
            + when(self.is_in_same_file, -0.9)
            + when(self.is_in_other_folder, -0.7)
            + when(self.is_catch_all, -2.0)
            + when(self.is_for_another_platform, -1.2)
            + when(self.is_deprecated, -2.2)
    }
}

impl Evidence {
    pub fn score(&self) -> f32 {
        let edit = self.edit;
        let likeness = self.similarity
            + 1.15 * self.shared_words.ln_1p()
            + 5.0 * self.site_vocabulary
            + 1.3 * self.shared_uses
            + when(self.is_exact_site, 1.1)
            - 0.7 * (self.extra_statements as f32).ln_1p();
        let fit = 2.2 * self.fitting_share
            + 1.2 * (self.shared_variables as f32).ln_1p()
            + when(self.has_unseen_name, -0.2)
            + when(self.has_foreign_word, -1.0)
            + when(self.has_its_words, -1.5);
        let brings_something_new = edit.uses_new_name || self.has_unseen_name;
        // New code that leans on something new is a feature, or a block extracted into a helper.
        let is_feature =
            matches!(edit.kind, EditKind::Addition | EditKind::Rewrite) && brings_something_new && !edit.intent.fixes;
        // Fixes are mostly small changes outside the tests, and a block is alike more easily than a function.
        let setting = -1.15 * (edit.changed_functions.min(16) as f32).ln()
            + when(edit.is_in_test_or_example, -2.0)
            + when(self.is_in_same_function, -1.7)
            + when(self.is_second_choice, -3.1)
            + when(self.was_seen, -3.5);
        let purpose = self.kinship.score() + when(is_feature, -3.3);
        let score = BASELINE + edit.score() + likeness + fit + setting + purpose;
        // Without the fix's names and values, the copy may have no use for the fix.
        let may_not_fit = self.has_missing_name || self.has_other_origin;
        let is_apart = self.kinship.is_for_another_platform || self.kinship.is_deprecated;
        let least = match score.is_finite() && self.is_plain_case() && !may_not_fit {
            true if edit.is_in_small_change && !is_apart => WARNING_SCORE,
            true => NOTE_SCORE,
            false => f32::NEG_INFINITY,
        };
        let most = if may_not_fit || self.only_keeps_up { WARNING_SCORE - 0.1 } else { f32::INFINITY };
        score.max(least).min(most)
    }

    /// A test or an operator that is mended in one of two twins is reported in any setting.
    fn is_plain_case(&self) -> bool {
        let edit = self.edit;
        let is_pointed =
            matches!(edit.kind, EditKind::Guard | EditKind::Condition | EditKind::Arithmetic | EditKind::Release);
        let is_alike = match self.is_in_same_function {
            // A block's likeness ends where the block does.
            true => self.is_a_further_block() && self.context >= 0.7,
            false => {
                self.similarity >= 0.85
                    && (self.context >= 0.85 || (self.is_a_further_block() && self.shared_words >= 5.0))
            }
        };
        let is_twin = is_alike && self.is_exact_site && !self.is_second_choice;
        let is_particular =
            edit.uses_new_name || self.has_unseen_name || self.has_foreign_word || self.fitting_share < 0.9;
        // Accessors and stubs are twins by their nature.
        is_pointed
            && is_twin
            && !is_particular
            && self.matched_tokens >= 30.0
            && !(edit.intent.tidies || edit.intent.adds)
    }

    pub fn confidence(&self) -> f32 {
        1.0 / (1.0 + (0.5 * (0.8 - self.score())).exp())
    }

    /// Whether a second place in one copy is alike enough to be patched as well.
    pub fn is_a_further_block(&self) -> bool {
        self.is_exact_site && self.site_vocabulary >= 0.95 && self.context >= 0.6
    }

    /// Whether the edit goes into a patch that another edit has earned.
    pub fn fits_beside_another(&self) -> bool {
        !self.has_missing_name && self.context >= 0.5
    }
}
