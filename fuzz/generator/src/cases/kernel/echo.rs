//! Code that is nearly the same as other code. Passes look for twins, and must tell these from them.

use super::{Kernel, Ty};
use std::ops::Range;

const CONFUSABLE: [[&str; 2]; 9] = [
    ["(!", "(-"],
    [" + ", " - "],
    [" < ", " <= "],
    [" > ", " >= "],
    [" < ", " > "],
    [" == ", " != "],
    [" && ", " || "],
    [" = ", " += "],
    [" * ", " / "],
];

impl Kernel<'_, '_> {
    /// `text`, and in most cases with one thing changed: in one place, or wherever it stands.
    pub(super) fn echo(&mut self, text: &str) -> String {
        let mut text = text.to_owned();
        for _ in 0..self.choose.pick(&[0, 1, 1, 1, 2]) {
            let Some((old, new)) = (0..4).find_map(|_| self.confusion(&text)) else { break };
            let mut places = occurrences(&text, &old);
            if self.choose.chance(50) {
                places = self.choose.among(&places).cloned().into_iter().collect();
            }
            places.into_iter().rev().for_each(|place| text.replace_range(place, &new));
        }
        text
    }

    /// A part of `text`, and something of its type to put there.
    fn confusion(&mut self, text: &str) -> Option<(String, String)> {
        let is_there = |part: &str| !occurrences(text, part).is_empty();
        let (old, new) = match self.choose.below(8) {
            0..=2 => {
                let visible = self.body.variables.iter().chain(&self.body.scope.variables);
                let present: Vec<_> = visible.filter(|it| is_there(&it.text)).cloned().collect();
                let old = self.choose.among(&present)?.clone();
                (old.text, self.place(&old.ty, true).text)
            }
            3 | 4 => {
                let [old, new] = [(); 2].map(|()| self.choose.index(self.fields.len()));
                (self.fields[old] == self.fields[new]).then_some(())?;
                (format!(".m{old}"), format!(".m{new}"))
            }
            5 | 6 => {
                let Ty::Array(_, length) = self.array else { unreachable!("it is an array") };
                let counters = self.body.scope.loops.iter().map(|it| it.index.clone());
                let indices = (0..length - 1).map(|it| it.to_string()).chain(counters);
                let present: Vec<String> =
                    indices.filter(|it| is_there(&format!("[{it}]"))).collect();
                let old = self.choose.among(&present)?;
                let new = old.parse().map_or(format!("{old} + 1"), |it: u32| (it + 1).to_string());
                (format!("[{old}]"), format!("[{new}]"))
            }
            _ => {
                let (pairs, first) = (self.choose.rotation(CONFUSABLE.len()), self.choose.index(2));
                let pair = pairs.map(|it| CONFUSABLE[it]).find(|it| is_there(it[first]))?;
                (!text.contains("let ")).then_some(())?;
                (pair[first].to_owned(), pair[1 - first].to_owned())
            }
        };
        (old != new && is_there(&old)).then_some((old, new))
    }
}

/// Those that are not the start of a longer name, nor what a `let` declares.
fn occurrences(text: &str, part: &str) -> Vec<Range<usize>> {
    let is_whole = |at: &Range<usize>| {
        let goes_on =
            part.ends_with(char::is_numeric) && text[at.end..].starts_with(char::is_numeric);
        !goes_on && !text[at.end..].starts_with(':')
    };
    text.match_indices(part).map(|(start, _)| start..start + part.len()).filter(is_whole).collect()
}
