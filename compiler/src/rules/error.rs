//! Mistakes in a rule file, shown with a caret and a hint.

use crate::source::Span;
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

impl Span {
    pub(super) fn mistake(
        self,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) -> Box<Mistake> {
        Box::new(Mistake { span: self, message: message.into(), hint: hint.into() })
    }
}

/// What is wrong at one place.
#[derive(Debug)]
pub(super) struct Mistake {
    span: Span,
    message: String,
    hint: String,
}

pub(super) type Checked<T> = Result<T, Box<Mistake>>;

/// Why a rule file was refused. It displays as a whole diagnostic, starting with `error:`.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct RuleError(String);

impl RuleError {
    pub(super) fn at(mistake: &Mistake, file: &str, text: &str) -> RuleError {
        let caret = AnnotationKind::Primary.span(mistake.span.range());
        let report = Level::ERROR
            .primary_title(&mistake.message)
            .element(Snippet::source(text).path(file).annotation(caret))
            .element(Level::HELP.message(&mistake.hint));
        RuleError(Renderer::plain().render(&[report]))
    }

    pub(super) fn whole_file(message: &str) -> RuleError {
        let report = Group::with_title(Level::ERROR.primary_title(message));
        RuleError(Renderer::plain().render(&[report]))
    }
}
