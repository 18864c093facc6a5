//! Carries edits into a copy, in the copy's own names, indentation and line ends.

use std::ops::Range;

use bstr::ByteSlice;
use itertools::Itertools;

use super::edit::Hunk;
use super::names::Counterpart;
use super::style::Style;
use super::{Revision, Site};
use crate::repair::{Repair, Splice};
use crate::snapshot::Located;
use crate::syntax::{Function, Role, Slot, TokenKind};

struct Transplant<'a> {
    site: &'a Site,
    revision: &'a Revision,
    copy: &'a Located,
    style: Style,
}

impl<'a> Transplant<'a> {
    fn new(site: &'a Site, revision: &'a Revision, copy: &'a Located) -> Self {
        let style = Style::between((&revision.old.function, site.anchor), (&copy.function, site.statement));
        Self { site, revision, copy, style }
    }
}

impl Site {
    /// The patch for some sites of one copy. It is all or nothing, since half a fix can be worse than none.
    pub fn repair(sites: &[&Self], revision: &Revision, copy: &Located) -> Option<Repair> {
        let edits = sites.iter().map(|site| site.edit).collect_vec();
        if !edits.iter().all(|&edit| revision.moves_are_within(edit, &edits)) {
            return None;
        }
        let mut splices = Vec::new();
        let (fixed, mut added) = (&revision.new.function, Vec::new());
        for &site in sites {
            let (transplant, hunks) = (Transplant::new(site, revision, copy), &revision.edits[site.edit].hunks);
            // An edit that reworks several statements is only right for those very statements.
            if hunks.len() > 3 && !transplant.is_same_code(hunks[0].old.start..hunks[hunks.len() - 1].old.end) {
                return None;
            }
            // A second statement needs braces that the fix had no need to add.
            let edit = &revision.edits[site.edit];
            let is_bare = |function: &Function, at: usize| {
                matches!(function.nodes[function.statements[at].node].slot, Slot::Body | Slot::Else)
            };
            let adds_statement = edit.new.len() > edit.old.len()
                && hunks
                    .iter()
                    .any(|hunk| fixed.tokens[hunk.new.clone()].iter().any(|token| token.kind == TokenKind::Semicolon));
            let mut beside = edit.old_surroundings().filter_map(|at| site.alignment.pair_of(at));
            if adds_statement
                && beside.any(|pair| is_bare(&copy.function, pair.right) != is_bare(&revision.old.function, pair.left))
            {
                return None;
            }
            for hunk in hunks {
                splices.push(transplant.splice(hunk)?);
                added.extend(hunk.new.clone().map(|at| (site, at)));
            }
            let shifted = transplant.reindent(hunks).filter(|shift| {
                splices.iter().all(|other| other.span.end <= shift.span.start || shift.span.end <= other.span.start)
            });
            splices.extend(shifted.collect_vec());
        }
        // A variable that the fix brings must bring its declaration, which may be an edit of its own.
        let undeclared = added.iter().filter_map(|&(site, at)| {
            match (fixed.tokens[at].role, site.counterpart(revision, copy, at)) {
                (Role::Local(declared), Counterpart::Same) if added.iter().all(|&(_, at)| at != declared as usize) => {
                    Some(declared as usize)
                }
                _ => None,
            }
        });
        let hunks = || revision.edits.iter().flat_map(|edit| &edit.hunks).enumerate();
        let declaring = undeclared
            .map(|declared| hunks().find(|(_, hunk)| hunk.new.contains(&declared)))
            .collect::<Option<Vec<_>>>()?;
        for (_, hunk) in declaring.into_iter().unique_by(|&(number, _)| number) {
            splices.push(Transplant::new(sites[0], revision, copy).splice(hunk)?);
        }
        Repair::of(copy, splices)
    }
}

impl Transplant<'_> {
    fn splice(&self, hunk: &Hunk) -> Option<Splice> {
        let (old, fixed, copy) = (&*self.revision.old.function, &*self.revision.new.function, &*self.copy.function);
        let own = self.tokens_in_copy(hunk)?;
        let (before, after) = (gap(copy, own.start), gap(copy, own.end));
        let (lead, trail) = (gap(fixed, hunk.new.start), gap(fixed, hunk.new.end));
        let spans_directive = |function, first: &Range<usize>, last: &Range<usize>| {
            first != last && has_directive(bytes(function, &(first.end..last.start)))
        };
        if spans_directive(copy, &before, &after) || spans_directive(fixed, &lead, &trail) {
            return None;
        }
        if hunk.new.is_empty() {
            return Some(Splice { span: self.span_to_remove(before, after, bytes(fixed, &lead)), text: Vec::new() });
        }

        let code = self.style.apply(&self.translate(hunk.new.clone())?);
        // The fix's own spacing, and any comment that it brings, but none that was there before.
        let spacing = |span: Range<usize>, was: Range<usize>| {
            let (is, was) = (bytes(fixed, &span), bytes(old, &was).trim_ascii());
            let is_own = !has_directive(is) && (was.is_empty() || !is.contains_str(was));
            self.style.apply(if is_own { is } else { &is[is.rfind_byte(b'\n').unwrap_or(is.len() - 1)..] })
        };
        let (mut lead, mut trail) = (spacing(lead, gap(old, hunk.old.start)), spacing(trail, gap(old, hunk.old.end)));
        let is_blank = |span: &Range<usize>| bytes(copy, span).trim_ascii().is_empty();
        let precedes_anchor = copy.first_token(copy.statements[self.site.statement].node).span().start >= after.end;
        let (span, text) = if is_blank(&before) && is_blank(&after) {
            // Where the fix left the spacing alone, so does the patch.
            let is_kept = |was: usize, is: usize| bytes(old, &gap(old, was)) == bytes(fixed, &gap(fixed, is));
            let (keeps_lead, keeps_trail) =
                (is_kept(hunk.old.start, hunk.new.start), is_kept(hunk.old.end, hunk.new.end));
            let is_shared = own.is_empty() && keeps_lead && keeps_trail;
            if keeps_lead && (precedes_anchor || !is_shared) {
                lead = bytes(copy, &before).into();
            }
            if keeps_trail && !(precedes_anchor && is_shared) {
                trail = bytes(copy, &after).into();
            }
            (before.start..after.end, [lead, code, trail].concat())
        } else if !own.is_empty() {
            (before.end..after.start, code)
        } else if precedes_anchor {
            // The copy has a comment or a directive here, and the new code keeps to its anchor's side of it.
            (after.end..after.end, [code, trail].concat())
        } else {
            let line_end = bytes(copy, &before).find_byteset("\r\n").filter(|_| lead.contains(&b'\n'));
            let point = before.start + line_end.unwrap_or(0);
            (point..point, [lead, code].concat())
        };
        Some(Splice { span, text })
    }

    /// The fix's tokens in the copy's names, with the comments and spacing between them.
    fn translate(&self, tokens: Range<usize>) -> Option<Vec<u8>> {
        let (fixed, mut text) = (&*self.revision.new.function, Vec::new());
        for at in tokens.clone() {
            if at > tokens.start {
                text.extend(bytes(fixed, &gap(fixed, at)));
            }
            text.extend(match self.site.counterpart(self.revision, self.copy, at) {
                Counterpart::Own(own) => self.copy.function.source.text(own),
                Counterpart::Missing | Counterpart::Taken => return None,
                Counterpart::Same | Counterpart::Unseen => fixed.source.text(&fixed.tokens[at]),
            });
        }
        Some(text)
    }

    /// The tokens between two gaps, with one of the gaps. Whole lines go whole, and comments stay.
    fn span_to_remove(&self, before: Range<usize>, after: Range<usize>, left_by_fix: &[u8]) -> Range<usize> {
        let (first, second) = (bytes(&self.copy.function, &before), bytes(&self.copy.function, &after));
        let line_break = first.rfind("\r\n").or_else(|| first.rfind_byte(b'\n'));
        match line_break {
            Some(at) if second.contains(&b'\n') => before.start + at..after.start,
            _ if left_by_fix == first && second.trim_ascii().is_empty() => before.end..after.end,
            _ if first.trim_ascii().is_empty() => before.start..after.start,
            _ => before.end..after.start,
        }
    }

    fn is_same_code(&self, tokens: Range<usize>) -> bool {
        let (old, copy) = (&self.revision.old.function, &self.copy.function);
        let own = tokens.map(|at| {
            self.site.tokens[at].filter(|&own| self.site.alignment.names.explains(&old.tokens[at], &copy.tokens[own]))
        });
        own.collect::<Option<Vec<_>>>().is_some_and(|own| own.windows(2).all(|pair| pair[0] + 1 == pair[1]))
    }

    /// The copy's tokens for those that a hunk removes, or the point where it inserts.
    fn tokens_in_copy(&self, Hunk { old, new }: &Hunk) -> Option<Range<usize>> {
        let own = |at: usize| self.site.tokens.get(at).copied().flatten();
        if !old.is_empty() {
            let (first, last) = own(old.start).zip(own(old.end - 1))?;
            return (last - first + 1 == old.len()).then_some(first..last + 1);
        }
        let (after_previous, before_next) = (own(old.start - 1).map(|at| at + 1), own(old.start));
        let (function, last) = (&self.revision.old.function, self.revision.new.function.tokens[new.end - 1].kind);
        let follows_anchor = function.nodes[function.statements[self.site.anchor].node].tokens().start < old.start;
        let point = match last {
            TokenKind::Semicolon | TokenKind::CloseBrace if follows_anchor => after_previous.or(before_next),
            TokenKind::Semicolon | TokenKind::CloseBrace => before_next.or(after_previous),
            // Anything else, such as `if (x)`, acts on what follows it.
            _ => before_next,
        };
        point.filter(|point| (1..self.copy.function.tokens.len()).contains(point)).map(|point| point..point)
    }

    /// Old statements that the fix puts inside a new block, or takes out of one, move with it.
    fn reindent(&self, hunks: &[Hunk]) -> impl Iterator<Item = Splice> {
        let (old, fixed, copy) = (&*self.revision.old.function, &*self.revision.new.function, &*self.copy.function);
        let within = hunks[0].old.start..hunks[hunks.len() - 1].old.end;
        self.revision.kept.iter().filter(move |(at, _)| within.contains(at)).filter_map(|&(was, is)| {
            let own = self.site.tokens[was]?;
            let (token, now) = (&copy.tokens[own], fixed.source.indentation(&fixed.tokens[is]));
            let has_moved =
                old.source.indentation(&old.tokens[was]) != now && fixed.tokens[is - 1].line < fixed.tokens[is].line;
            (has_moved && copy.tokens[own - 1].line < token.line).then(|| Splice {
                span: copy.source.line_start(token.span().start)..token.span().start,
                text: self.style.indentation(now),
            })
        })
    }
}

fn bytes<'a>(function: &'a Function, span: &Range<usize>) -> &'a [u8] {
    &function.source.bytes()[span.clone()]
}

fn has_directive(text: &[u8]) -> bool {
    text.lines().skip(1).any(|line| line.trim_ascii_start().starts_with(b"#"))
}

/// The bytes between a token and the one before it.
fn gap(function: &Function, before: usize) -> Range<usize> {
    let start = function.tokens[before - 1].span().end;
    start..function.tokens.get(before).map_or(start, |token| token.span().start)
}
