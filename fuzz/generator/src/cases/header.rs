//! The first line of a case on disk, which holds its settings.

/// How that line starts.
pub const HEADER: &str = "// assay:";

/// A line among the opening comments is meant as the header, and would not count.
#[derive(Debug, thiserror::Error)]
#[error("settings count only in line 1, after `{HEADER}`")]
#[non_exhaustive]
pub struct StrayHeader {
    /// Its number, from 1.
    pub line: usize,
}

/// What follows [`HEADER`] in the first line, if that starts with it.
pub fn header(source: &str) -> Result<Option<&str>, StrayHeader> {
    let comment = source.lines().next().and_then(|it| it.trim_start().strip_prefix("//"));
    if let Some(settings) = comment.and_then(|it| it.trim_start().strip_prefix("assay:")) {
        return Ok(Some(settings));
    }
    let lines = source.lines().map(|it| String::from_iter(it.split_whitespace()).to_lowercase());
    let mut opening = lines.take_while(|it| it.is_empty() || it.starts_with("//"));
    match opening.position(|it| it.starts_with("//assay:")) {
        Some(index) => Err(StrayHeader { line: index + 1 }),
        None => Ok(None),
    }
}
