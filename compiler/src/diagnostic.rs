//! Errors in a program, shown the way rustc shows them.

use crate::limits::MAX_ERRORS;
use crate::source::Span;
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use std::fmt;

/// One error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// The headline.
    pub message: String,
    /// What the carets point at.
    pub span: Span,
    label: Option<String>,
    related: Option<(Span, &'static str)>,
    help: Option<String>,
}

impl Diagnostic {
    /// An error with only a headline.
    pub fn new(span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic { message: message.into(), span, label: None, related: None, help: None }
    }

    /// Sets the text beside the carets.
    pub(crate) fn label(&mut self, text: impl Into<String>) -> &mut Diagnostic {
        self.label = Some(text.into());
        self
    }

    /// Points at a second place.
    pub(crate) fn related(&mut self, span: Span, text: &'static str) -> &mut Diagnostic {
        self.related = Some((span, text));
        self
    }

    /// Sets the hint.
    pub(crate) fn help(&mut self, text: impl Into<String>) -> &mut Diagnostic {
        self.help = Some(text.into());
        self
    }

    /// The error with its source lines, ending in a newline.
    pub fn render(&self, path: &str, source: &str, color: bool) -> String {
        let primary = AnnotationKind::Primary.span(self.span.range()).label(self.label.as_deref());
        let related =
            self.related.map(|(span, text)| AnnotationKind::Context.span(span.range()).label(text));
        let snippet = Snippet::source(source).path(path).annotation(primary).annotations(related);
        let help = self.help.as_deref().map(|text| Level::HELP.message(text));
        let group = Level::ERROR.primary_title(&self.message).element(snippet).elements(help);
        let renderer = if color { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[group]) + "\n"
    }
}

/// The errors of one run. `Display` gives one line for each, without the source.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diagnostics {
    errors: Vec<Diagnostic>,
    /// What is to be said of the program as a whole.
    note: Option<String>,
}

impl Diagnostics {
    /// The errors, in source order.
    pub fn errors(&self) -> &[Diagnostic] {
        &self.errors
    }

    /// Every error with its source lines, and a closing count.
    pub fn render(&self, path: &str, source: &str, color: bool) -> String {
        let errors: String =
            self.errors.iter().map(|e| e.render(path, source, color) + "\n").collect();
        let count = self.errors.len();
        let plural = if count == 1 { "" } else { "s" };
        let note = self.note.as_ref().map_or(String::new(), |note| format!("help: {note}\n"));
        format!("{errors}error: aborting due to {count} previous error{plural}\n{note}")
    }

    /// Sets the hint that follows the last error.
    pub(crate) fn note(&mut self, text: String) {
        self.note = Some(text);
    }

    /// Records an error, and returns it for adding details.
    pub(crate) fn report(&mut self, span: Span, message: impl Into<String>) -> &mut Diagnostic {
        // The place after the last one is scratch space for errors that will not be shown.
        self.errors.truncate(MAX_ERRORS);
        self.errors.push(Diagnostic::new(span, message));
        self.errors.last_mut().expect("just pushed")
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.errors.is_empty()
    }

    pub(crate) fn is_full(&self) -> bool {
        self.errors.len() >= MAX_ERRORS
    }

    /// `value` if nothing was reported, else the errors.
    pub(crate) fn or_ok<T>(mut self, value: T) -> Result<T, Diagnostics> {
        self.errors.truncate(MAX_ERRORS);
        self.errors.sort_by_key(|error| error.span.start);
        self.errors.dedup();
        if self.errors.is_empty() { Ok(value) } else { Err(self) }
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let line = |error: &Diagnostic| match &error.label {
            Some(label) => format!("{}: {label}", error.message),
            None => error.message.clone(),
        };
        f.write_str(&self.errors.iter().map(line).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for Diagnostics {}
