//! The expressions of a drill. The text of each may stand as an operand.

use super::idioms::{CONDITIONS, VALUES};
use super::{Drill, Int, Term};
use crate::cases::COMPARISONS;
use crate::numbers;
use rxc::syntax::ast::IntType;
use std::collections::BTreeMap;

pub(super) fn cast(Term { text, int }: &Term, to: IntType) -> String {
    if int.ty == to { text.clone() } else { format!("({text} as {})", to.name()) }
}

impl Drill<'_, '_> {
    pub(super) fn literal(&mut self, ty: IntType, number: i64) -> String {
        let int = self.whole(ty);
        self.numbers.push(int.wrap(number));
        match int.wrap(number) {
            number if !int.is_signed => format!("{}{}", number as u64, ty.name()),
            number if number < 0 => format!("({number}{})", ty.name()),
            number => format!("{number}{}", ty.name()),
        }
    }

    fn constant(&mut self, ty: IntType, is_related: bool) -> String {
        let (int, earlier) = (self.int(), self.choose.recent(&self.numbers).copied());
        let number = match (self.choose.below(10), earlier) {
            (0..=1, Some(earlier)) => {
                numbers::related(self.choose, int.bits.next_power_of_two(), earlier)
            }
            (2..=6, _) if is_related && let Some(&last) = self.numbers.last() => {
                numbers::related(self.choose, int.bits.next_power_of_two(), last)
            }
            (0..=6, _) => int.wrap(numbers::interesting(self.choose, int.bits)),
            _ => self.choose.pick(&[0, 1, 1, 1, 2, 2, 3, 4, 5, 7, 8, 16, -1, -1, -2]),
        };
        self.literal(ty, number)
    }

    /// A value of `int`'s type, cut to its range.
    pub(super) fn narrowed(&mut self, value: String, int: Int) -> String {
        match self.whole(int.ty).bits - int.bits {
            0 => value,
            unused if int.is_signed => format!("(({value} << {unused}) >> {unused})"),
            _ => format!("({value} & {}{})", (1u64 << int.bits) - 1, int.ty.name()),
        }
    }

    /// An element of an array, mostly by the counters of the loops around it.
    pub(super) fn element(&mut self) -> Option<Term> {
        let array = self.choose.among(&self.arrays)?.clone();
        let last = self.length - 1;
        let counters = self.scope.counters.clone();
        let index = match counters.last().filter(|_| !self.choose.chance(8)) {
            None => self.choose.between(0, last).to_string(),
            Some((counter, most)) => {
                let (i, spare) = (cast(counter, IntType::Usize), last - most);
                let stride = last / (most + 1).min(last);
                match (self.swarm.option(self.choose, &[24, 6, 2, 8, 1, 8]), &counters[..]) {
                    (1, _) => format!("{i} + {}usize", self.choose.between(0, spare.min(4))),
                    (2, _) => format!("{last}usize - {i}"),
                    (3, _) if stride > 1 => {
                        format!(
                            "{i} * {0}usize + {1}usize",
                            stride.min(4),
                            self.choose.below(stride.min(4))
                        )
                    }
                    (4, _) => format!("{} % {}usize", self.variable(IntType::Usize), self.length),
                    (5, [.., (outer, its_most), _]) => {
                        let factor = (spare / (*its_most).max(1)).min(most + 1);
                        format!("{} * {factor}usize + {i}", cast(outer, IntType::Usize))
                    }
                    _ => i,
                }
            }
        };
        Some(Term { text: format!("{}[{index}]", array.text), int: array.int })
    }

    fn variable(&mut self, ty: IntType) -> String {
        let counters = self.scope.counters.iter().map(|it| &it.0);
        let all = Vec::from_iter(self.scope.variables.iter().chain(counters));
        let is_visible = |it: &&Term| all.iter().any(|other| other.text == it.text);
        let unread = Vec::from_iter(self.unread.iter().filter(is_visible));
        let among = if unread.is_empty() || self.choose.chance(55) { &all } else { &unread };
        let variable = (*self.choose.among(among).expect("there is a parameter")).clone();
        self.unread.retain(|it| it.text != variable.text);
        cast(&variable, ty)
    }

    pub(super) fn value(&mut self, ty: IntType, depth: u32) -> String {
        if let Some(earlier) = self.choose.recent(&self.scope.values).cloned()
            && self.swarm.indulges(self.choose, "common values", 9)
        {
            return cast(&earlier, ty);
        }
        if depth == 0 {
            let percent = if self.scope.counters.is_empty() { 45 } else { 60 };
            let element = self.choose.chance(percent).then(|| self.element()).flatten();
            return element.map_or_else(|| self.variable(ty), |it| cast(&it, ty));
        }
        let int = if self.swarm.indulges(self.choose, "conversions", 15) {
            self.int()
        } else {
            self.whole(ty)
        };
        let text = self.idiom(&VALUES, int.ty, depth, None);
        let value = Term { text: self.narrowed(text, int), int };
        self.scope.values.push(value.clone());
        cast(&value, ty)
    }

    /// A value that is made from `old`, as the step of a reduction is.
    pub(super) fn successor(&mut self, old: &Term, depth: u32) -> String {
        self.idiom(&VALUES, old.int.ty, depth, Some(old.text.clone()))
    }

    pub(super) fn condition(&mut self, depth: u32) -> String {
        if let Some(earlier) = self.choose.recent(&self.scope.conditions).cloned()
            && self.choose.chance(22)
        {
            return if self.choose.chance(25) { format!("(!{earlier})") } else { earlier };
        }
        let ty = self.int().ty;
        let text = self.idiom(
            &CONDITIONS[..if depth > 0 { CONDITIONS.len() } else { 3 }],
            ty,
            depth,
            None,
        );
        self.scope.conditions.push(text.clone());
        text
    }

    fn idiom(
        &mut self,
        table: &[(u32, &str)],
        ty: IntType,
        depth: u32,
        first: Option<String>,
    ) -> String {
        let weights = Vec::from_iter(table.iter().map(|it| it.0));
        let idiom = table[self.swarm.option(self.choose, &weights)].1;
        let bits = if self.choose.chance(50) { self.int().bits.max(2) } else { 64 }
            .min(self.whole(ty).bits);
        let any = self.choose.below(bits);
        let count = self
            .choose
            .pick(&[1, 1, 2, 3, 4, bits / 2, bits - 1, bits - 1, any, any, any])
            .min(bits - 1);
        let mut filled = BTreeMap::from_iter(first.map(|it| ('A', it)));
        let mut text = String::new();
        for hole in idiom.chars() {
            if let Some(earlier) = filled.get(&hole).filter(|_| !self.choose.chance(4)) {
                text += earlier;
                continue;
            }
            let deeper = depth.saturating_sub(self.choose.pick(&[1, 1, 2, 9]));
            let filling = match hole {
                'A' | 'B' | 'C' => {
                    // An optimizer soon sees through `a - a`.
                    let mut values = (0..3).map(|_| self.value(ty, deeper));
                    let other = values.find(|it| filled.values().all(|earlier| earlier != it));
                    other.unwrap_or_else(|| self.constant(ty, false))
                }
                'P' | 'Q' => {
                    let least = u32::from(self.choose.chance(50));
                    self.condition(deeper.max(least))
                }
                'K' | 'L' => self.constant(ty, hole == 'L'),
                'N' => count.to_string(),
                'M' => (bits - count).to_string(),
                'T' => format!("{}{}", bits - 1, ty.name()),
                'Y' => ty.name().to_owned(),
                '?' => self.choose.pick(&COMPARISONS).to_owned(),
                '@' => ["+", "-", "*", "&", "|", "^"]
                    [self.swarm.option(self.choose, &[7, 5, 3, 5, 4, 4])]
                .to_owned(),
                _ => hole.to_string(),
            };
            text += &filling;
            if "ABCPQKL".contains(hole) {
                filled.entry(hole).or_insert(filling);
            }
        }
        format!("({text})")
    }
}
