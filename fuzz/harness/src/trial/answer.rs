//! What a program did, and how that differs from what it should do.

use super::{Kind, Symptom};
use serde::{Deserialize, Serialize};

/// What a program printed, and its exit code or why it has none.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Answer {
    pub output: Vec<u8>,
    pub end: Result<u8, Symptom>,
}

impl Answer {
    pub fn exited(output: impl Into<Vec<u8>>, code: u8) -> Answer {
        Answer { output: output.into(), end: Ok(code) }
    }

    /// How this differs from `truth`, byte for byte.
    pub fn check(&self, truth: &Answer) -> Result<(), Symptom> {
        let code = self.end.clone()?;
        let wrong = |detail| Err(Symptom::new(Kind::WrongOutput, detail));
        match truth.end {
            _ if self.output != truth.output => wrong(difference(&self.output, &truth.output)),
            Ok(right) if right != code => wrong(format!("exit code {code} instead of {right}")),
            _ => Ok(()),
        }
    }

    /// Without line-end style, trailing spaces and trailing blank lines, as cases are compared.
    pub fn loosened(&self) -> Answer {
        let lines = self.output.trim_ascii_end().split(|&byte| byte == b'\n');
        let output = lines.map(<[u8]>::trim_ascii_end).collect::<Vec<_>>().join(&b'\n');
        Answer { output, end: self.end.clone() }
    }
}

impl From<Symptom> for Answer {
    fn from(symptom: Symptom) -> Answer {
        Answer { output: Vec::new(), end: Err(symptom) }
    }
}

fn difference(actual: &[u8], right: &[u8]) -> String {
    let common = actual.iter().zip(right).take_while(|(a, b)| a == b).count();
    let line_start = right[..common].iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
    let number = right[..line_start].iter().filter(|&&byte| byte == b'\n').count() + 1;
    let show = |output: &[u8]| {
        let rest = &output[line_start.max(common.saturating_sub(40))..];
        let line = rest.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
        format!("{:?}", excerpt(line, 80))
    };
    format!("line {number} of the output is {} instead of {}", show(actual), show(right))
}

/// At most `limit` bytes as text, with a mark where more was cut.
pub(crate) fn excerpt(bytes: &[u8], limit: usize) -> String {
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(limit)]);
    if bytes.len() > limit { format!("{text}…") } else { text.into_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trial::Engine;
    use rxc::Edition;

    #[test]
    fn a_difference_names_its_line() {
        let symptom = Answer::exited("1\n23\n", 0).check(&Answer::exited("1\n24\n", 0));
        let detail = symptom.unwrap_err().detail;
        assert_eq!(detail, r#"line 2 of the output is "23\n" instead of "24\n""#);
    }

    #[test]
    fn only_cases_and_subjects_of_2025_are_forgiven_trailing_space() {
        let (spaced, truth) = (Answer::exited("1 ", 0), Answer::exited("1", 0));
        let agrees = |engine: Engine, edition| engine.compare(&spaced, &truth, edition).is_ok();
        assert!(
            agrees(Engine::Expected, Edition::E2026) && agrees(Engine::Subject, Edition::E2025)
        );
        assert!(
            !agrees(Engine::Native, Edition::E2025) && !agrees(Engine::Subject, Edition::E2026)
        );
    }

    #[test]
    fn loose_comparison_forgives_only_trailing_space() {
        let agree = |a: &str, b: &str| {
            Answer::exited(a, 0).loosened().check(&Answer::exited(b, 0).loosened()).is_ok()
        };
        assert!(agree("1 \r\n2\r\n\r\n", "1\n2"));
        assert!(!agree(" 1", "1") && !agree("1\n\n2", "1\n2") && !agree("1", ""));
        assert!(Answer::exited("", 1).check(&Answer::exited("", 0)).is_err());
    }
}
