//! The handful of types that one program uses. Few types mean that values meet often.

use super::Builder;
use crate::features::Feature;
use crate::model::{Ty, Vector};

/// The most cells that a variable may have, times the weight of its declaration.
const MAX_WEIGHTED_CELLS: u32 = 320;

impl Builder<'_> {
    pub(super) fn draw_types(&mut self) {
        let (unsigned, wide) = (self.has(Feature::Unsigned), self.has(Feature::PointerSized));
        self.int_types.push(Ty::I32);
        let candidates =
            [(Ty::I32, true), (Ty::U32, unsigned), (Ty::USIZE, wide), (Ty::ISIZE, wide)];
        for (ty, allowed) in candidates {
            let copies = self.choose.pick(&[1, 0, 1, 2]) * usize::from(allowed);
            self.int_types.extend(std::iter::repeat_n(ty, copies));
        }
        self.other_types.push(Ty::BOOL);
        let optional = [(Feature::Chars, Ty::CHAR), (Feature::Strings, Ty::STRING)];
        let features = self.module.features;
        self.other_types.extend(optional.iter().filter(|it| features.has(it.0)).map(|it| it.1));
        if self.has(Feature::Enums) {
            let variants = self.choose.between(1, 4);
            self.other_types.push(self.module.types.new_enum(variants));
        }
        if self.has(Feature::UnitStructs) {
            self.other_types.push(self.module.types.new_struct(Vec::new()));
        }
        for _ in 0..self.choose.between(2, 5) {
            let aggregate =
                if self.choose.chance(45) { self.new_struct() } else { self.new_array() };
            self.other_types.extend(aggregate);
        }
        if self.is_2026() {
            self.draw_owning_types();
        }
    }

    /// Boxes and vectors, and what holds them.
    fn draw_owning_types(&mut self) {
        for _ in 0..self.choose.between(3, 7) {
            let ty = match self.choose.below(10) {
                0..=3 => self.new_vector(),
                4 | 5 => self.new_box(),
                6 => self.new_recursive_struct(),
                7 => self.new_array(),
                _ => self.new_struct(),
            };
            self.other_types.extend(ty);
        }
    }

    /// As `member_type`, but often the latest type, so that types nest.
    fn content_type(&mut self, cells: u32) -> Ty {
        let latest = self.other_types[self.other_types.len() - 1];
        let fits = self.module.types.cells(latest) <= cells;
        if fits && self.choose.chance(35) { latest } else { self.member_type(cells) }
    }

    fn new_box(&mut self) -> Option<Ty> {
        let content = self.has(Feature::Boxes).then(|| self.content_type(40))?;
        Some(self.module.types.new_box(content))
    }

    fn new_vector(&mut self) -> Option<Ty> {
        let element = self.has(Feature::Vectors).then(|| self.content_type(16))?;
        let (least, spare) = if self.module.types.is_aggregate(element) {
            (self.choose.pick(&[1, 0, 2, 2]), self.choose.between(1, 3))
        } else {
            (self.choose.pick(&[3, 0, 0, 1, 2, 4, 5]), self.choose.pick(&[2, 3, 5, 6, 6, 30]))
        };
        Some(self.module.types.new_vector(Vector { element, least, most: least + spare }))
    }

    fn new_recursive_struct(&mut self) -> Option<Ty> {
        let number = self.has(Feature::RecursiveStructs).then(|| self.int_type())?;
        let boxed = self.has(Feature::Boxes) && self.choose.chance(50);
        let types = &mut self.module.types;
        let element = types.new_leaf(number, boxed);
        let lower = types.new_level(Vector { element, least: self.choose.below(3), most: 3 });
        self.other_types.push(lower);
        let element = if boxed { types.new_box(lower) } else { lower };
        Some(types.new_level(Vector { element, least: 1, most: 2 }))
    }

    fn new_struct(&mut self) -> Option<Ty> {
        self.has(Feature::Structs).then(|| {
            let count = self.choose.pick(&[2, 1, 2, 3, 3, 4, 6]);
            let fields = (0..count).map(|_| self.member_type(40)).collect();
            let ty = self.module.types.new_struct(fields);
            if self.has(Feature::Moves) && self.choose.chance(40) {
                self.module.types.forbid_copy(ty);
            }
            ty
        })
    }

    pub fn new_array(&mut self) -> Option<Ty> {
        if !self.has(Feature::Arrays) {
            return None;
        }
        let element = self.member_type(if self.has(Feature::NestedArrays) { 12 } else { 0 });
        let is_scalar = !self.module.types.is_aggregate(element);
        let length = match self.choose.below(12) {
            _ if !self.has(Feature::Loops) => self.choose.between(1, 4),
            9 | 10 if is_scalar => self.choose.between(9, 36),
            11 if is_scalar => self.choose.between(37, 140),
            _ => self.choose.pick(&[4, 1, 2, 2, 3, 3, 4, 5, 6, 7, 8]),
        };
        self.name_length(length);
        Some(self.module.types.array(element, length))
    }

    /// A type for a field or an element. An aggregate has at most `cells` cells.
    fn member_type(&mut self, cells: u32) -> Ty {
        let types = &self.module.types;
        let other = self.choose.pick(&self.other_types);
        let fits = !types.is_aggregate(other) || types.cells(other).max(1) <= cells;
        if fits && self.choose.chance(45) { other } else { self.int_type() }
    }

    pub fn int_type(&mut self) -> Ty {
        self.choose.pick(&self.int_types)
    }

    /// A plain type that is cheap enough here.
    pub fn any_type(&mut self) -> Ty {
        let other = self.choose.pick(&self.other_types);
        let wanted = self.choose.chance(self.swarm.other_type_percent);
        if wanted && self.affords(other) { other } else { self.int_type() }
    }

    /// As `any_type`, but an aggregate only if the program has `feature`.
    pub fn any_type_unless_aggregate(&mut self, feature: Feature) -> Ty {
        let ty = self.any_type();
        if self.has(feature) || !self.module.types.is_aggregate(ty) { ty } else { self.int_type() }
    }

    /// One of the program's types that is cheap enough here and passes `test`.
    pub fn type_where(&mut self, test: impl Fn(&Self, Ty) -> bool) -> Option<Ty> {
        let order = self.choose.rotation(self.other_types.len());
        order.map(|index| self.other_types[index]).find(|&ty| self.affords(ty) && test(self, ty))
    }

    pub fn aggregate_type(&mut self) -> Option<Ty> {
        self.type_where(|b, ty| b.module.types.is_aggregate(ty))
    }

    /// Whether going through every cell of such a value is cheap enough here.
    pub fn affords(&self, ty: Ty) -> bool {
        let cells = self.module.types.cells(ty);
        cells <= 2 || cells.saturating_mul(self.scope.weight) <= MAX_WEIGHTED_CELLS
    }
}
