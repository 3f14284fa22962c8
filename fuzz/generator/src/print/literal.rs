//! Writes literals.

use super::{Printer, Spelling};
use crate::features::Feature;
use crate::model::{Kind, Name, TEXTS, Ty, exact};

impl Printer<'_> {
    /// `inferred` says that the context settles the type.
    pub(super) fn literal(&mut self, ty: Ty, value: i64, inferred: bool) {
        match ty {
            Ty::UNIT => self.put("()"),
            Ty::BOOL => self.show(value != 0),
            Ty::CHAR => self.show(format_args!("{:?}", char::from(value as u8))),
            Ty::STR => self.string(TEXTS[value as usize]),
            _ if matches!(self.module.types.kind(ty), Kind::Enum { .. }) => {
                self.ty(ty);
                self.name(Name("::V", Some(value as u32)));
            }
            _ => {
                let number = exact(ty, value);
                self.put(if number < 0 { "-" } else { "" });
                self.digits(number.unsigned_abs() as u64, number < 0);
                let inferred = inferred && (number >= 0 || self.reaches_operand(ty));
                if !inferred || ty != Ty::I32 && !self.has(Feature::LiteralInference) {
                    self.ty(ty);
                }
            }
        }
    }

    fn digits(&mut self, number: u64, negative: bool) {
        let varied = self.has(Feature::LiteralForms) && !negative && number > 8;
        match (number ^ u64::from(self.module.style)) % 8 {
            0..=2 if varied => self.show(format_args!("{number:#x}")),
            3 if varied => self.show(format_args!("{number:#o}")),
            4 if varied && number < 1 << 12 => self.show(format_args!("{number:#b}")),
            5 if varied && number >= 1000 => {
                self.show(format_args!("{}_{:03}", number / 1000, number % 1000));
            }
            _ => self.show(number),
        }
    }

    fn string(&mut self, text: &str) {
        if self.prefers(Spelling::RawStrings) && !text.contains('\n') {
            self.show(format_args!("r#\"{text}\"#"));
        } else {
            self.show(format_args!("{text:?}"));
        }
    }
}
