//! Carries edits into a copy, in the copy's own names, indentation and line ends.

use std::ops::Range;

use bstr::ByteSlice;
use itertools::Itertools;

use super::edit::{Edit, Hunk};
use super::names::Counterpart;
use super::{Revision, Site};
use crate::repair::{Repair, Splice};
use crate::snapshot::Located;
use crate::syntax::{Function, Role};

struct Transplant<'a> {
    site: &'a Site,
    revision: &'a Revision,
    copy: &'a Located,
}

impl Site {
    /// The patch for some sites of one copy. It is all or nothing, since half a fix can be worse than none.
    pub fn repair(sites: &[&Self], revision: &Revision, copy: &Located) -> Option<Repair> {
        let is_half_a_move = |(number, edit): (usize, &Edit)| {
            sites.iter().all(|site| site.edit != number)
                && sites.iter().any(|site| revision.is_move(&revision.edits[site.edit], edit))
        };
        if revision.edits.iter().enumerate().any(is_half_a_move) {
            return None;
        }
        let mut splices = Vec::new();
        let (fixed, mut added) = (&revision.new.function, Vec::new());
        for &site in sites {
            let (transplant, hunks) = (Transplant { site, revision, copy }, &revision.edits[site.edit].hunks);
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
            splices.push(Transplant { site: sites[0], revision, copy }.splice(hunk)?);
        }
        Repair::of(copy, splices)
    }
}

impl Transplant<'_> {
    fn splice(&self, hunk: &Hunk) -> Option<Splice> {
        let (old, fixed, copy) = (&*self.revision.old.function, &*self.revision.new.function, &*self.copy.function);
        let own = self.tokens_in_copy(&hunk.old)?;
        let (before, after) = (gap(copy, own.start), gap(copy, own.end));
        let has_directive = |function: &Function, span: Range<usize>| {
            function.source.bytes()[span].lines().skip(1).any(|line| line.trim_ascii_start().starts_with(b"#"))
        };
        if !own.is_empty() && has_directive(copy, before.end..after.start) {
            return None;
        }
        let copy_bytes = |span: Range<usize>| &copy.source.bytes()[span];
        if hunk.new.is_empty() {
            // Of the two gaps around what goes, the one stays that the fix left.
            let breaks = |function: &Function, span: Range<usize>| function.source.bytes()[span].contains(&b'\n');
            let keeps_first = breaks(fixed, gap(fixed, hunk.new.start)) != breaks(copy, after.clone())
                || fixed.source.bytes()[gap(fixed, hunk.new.start)] == *copy_bytes(before.clone());
            let last_break = copy_bytes(before.clone()).rfind_byte(b'\n').map(|at| before.start + at);
            let start = last_break.map_or(before.start, |at| at - usize::from(copy.source.bytes()[at - 1] == b'\r'));
            let span = if keeps_first && !breaks(copy, after.clone()) {
                before.end..after.end
            } else if last_break.is_some() || copy_bytes(before.clone()).trim_ascii().is_empty() {
                start..after.start
            } else {
                before.end..after.start
            };
            return Some(Splice { span, text: Vec::new() });
        }

        let (lead, trail) = (gap(fixed, hunk.new.start), gap(fixed, hunk.new.end));
        if has_directive(fixed, lead.end..trail.start) {
            return None;
        }
        let mut text = Vec::new();
        for at in hunk.new.clone() {
            if at > hunk.new.start {
                text.extend(&fixed.source.bytes()[gap(fixed, at)]);
            }
            text.extend(match self.site.counterpart(self.revision, self.copy, at) {
                Counterpart::Own(own) => copy.source.text(own),
                Counterpart::Missing => return None,
                Counterpart::Same | Counterpart::Unseen => fixed.source.text(&fixed.tokens[at]),
            });
        }
        // The fix's own spacing, and the comment that it brings, but none that was there before.
        let spacing = |span: Range<usize>, was: Range<usize>| {
            let (bytes, was) = (&fixed.source.bytes()[span.clone()], old.source.bytes()[was].trim_ascii());
            let is_own = !has_directive(fixed, span) && (was.is_empty() || !bytes.contains_str(was));
            if is_own { bytes } else { &bytes[bytes.rfind_byte(b'\n').unwrap_or(bytes.len() - 1)..] }
        };
        let (lead, trail) = (spacing(lead, gap(old, hunk.old.start)), spacing(trail, gap(old, hunk.old.end)));
        let is_blank = |span: &Range<usize>| copy_bytes(span.clone()).trim_ascii().is_empty();
        let (span, text) = match (is_blank(&before), is_blank(&after)) {
            (true, true) => (before.start..after.end, [lead, &text, trail].concat()),
            _ if !own.is_empty() => (before.end..after.start, text),
            // The copy has a comment or a directive here, and the new code keeps to its anchor's side of it.
            _ if self.site.statement > 0
                && copy.first_token(copy.statements[self.site.statement].node).span().start >= after.end =>
            {
                (after.end..after.end, [&text, trail].concat())
            }
            _ => {
                let line_end = copy_bytes(before.clone())
                    .find_byteset("\r\n")
                    .filter(|_| lead.contains(&b'\n'))
                    .map_or(before.start, |at| before.start + at);
                (line_end..line_end, [lead, &text].concat())
            }
        };
        Some(Splice { span, text: self.restyle(&text) })
    }

    /// The copy's tokens for some of the old version's, or the point between two of them.
    fn tokens_in_copy(&self, old: &Range<usize>) -> Option<Range<usize>> {
        let own = |at: usize| self.site.tokens.get(at).copied().flatten();
        if !old.is_empty() {
            let (first, last) = own(old.start).zip(own(old.end - 1))?;
            return (last - first + 1 == old.len()).then_some(first..last + 1);
        }
        let (after_previous, before_next) = (own(old.start - 1).map(|at| at + 1), own(old.start));
        let function = &self.revision.old.function;
        let follows_anchor = function.nodes[function.statements[self.site.anchor].node].tokens().start < old.start;
        let point = if follows_anchor { after_previous.or(before_next) } else { before_next.or(after_previous) }?;
        (0 < point && point < self.copy.function.tokens.len()).then_some(point..point)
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
                text: self.indentation(now),
            })
        })
    }

    fn restyle(&self, text: &[u8]) -> Vec<u8> {
        let copy = &self.copy.function;
        let line_end: &[u8] = if copy.source.bytes().contains_str("\r\n") { b"\r\n" } else { b"\n" };
        let lines = text.split_str("\n").collect_vec();
        let restyled = lines.iter().enumerate().map(|(number, line)| {
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            let (indentation, rest) = line.split_at(line.len() - line.trim_ascii_start().len());
            let is_empty = rest.is_empty() && number + 1 < lines.len();
            if number == 0 || is_empty { line.to_vec() } else { [&self.indentation(indentation), rest].concat() }
        });
        bstr::join(line_end, restyled)
    }

    /// What the copy writes for a depth of indentation: that of the aligned statement which is nearest in
    /// depth and place, and for the difference, as many of the copy's own steps.
    fn indentation(&self, fixed: &[u8]) -> Vec<u8> {
        let (old, copy) = (&*self.revision.old.function, &*self.copy.function);
        let of = |function: &Function, at: usize| {
            function.source.indentation(function.first_token(function.statements[at].node)).to_vec()
        };
        let known = self
            .site
            .alignment
            .pairs
            .iter()
            .map(|pair| (of(old, pair.left), of(copy, pair.right), pair.left.abs_diff(self.site.anchor)));
        let nearest = known.min_by_key(|(theirs, _, distance)| (width(theirs).abs_diff(width(fixed)), *distance));
        let (theirs, ours, _) = nearest.expect("a site has its anchor");
        let step = |function: &Function| {
            let widths = (0..function.statements.len()).map(|at| width(&of(function, at)));
            let steps = widths
                .tuple_windows()
                .filter_map(|(outer, inner)| inner.checked_sub(outer).filter(|&step| step > 0))
                .counts();
            steps.into_iter().max_by_key(|&(step, count)| (count, std::cmp::Reverse(step))).map_or(4, |(step, _)| step)
                as isize
        };
        let deeper = (width(fixed) as isize - width(&theirs) as isize) * step(copy) / step(old);
        let wanted = width(&ours).saturating_add_signed(deeper);
        let uses_tabs =
            ours.contains(&b'\t') || (ours.is_empty() && of(copy, copy.statements.len() - 1).contains(&b'\t'));
        match (deeper, uses_tabs) {
            (0, _) => ours,
            (_, true) => ["\t".repeat(wanted / TAB), " ".repeat(wanted % TAB)].concat().into(),
            (_, false) => " ".repeat(wanted).into(),
        }
    }
}

const TAB: usize = 8;

fn width(indentation: &[u8]) -> usize {
    indentation.iter().fold(0, |width, &byte| if byte == b'\t' { (width / TAB + 1) * TAB } else { width + 1 })
}

/// The bytes between a token and the one before it.
fn gap(function: &Function, before: usize) -> Range<usize> {
    let start = function.tokens[before - 1].span().end;
    start..function.tokens.get(before).map_or(start, |token| token.span().start)
}
