//! `rxfuzz export`: findings as tests in the layout of the course's suite.

use super::Finding;
use crate::cases::Case;
use crate::host::Files;
use crate::trial::Expect;
use anyhow::{Context, Result};
use serde_json::json;
use std::fs;
use std::path::Path;

/// Writes `to/src/NAME/` for each finding of the campaign or report in `from`.
pub(crate) fn export(findings: &[Finding], from: &Path, to: &Path) -> Result<()> {
    let (mut files, mut folders) = (Files::default(), Vec::new());
    for finding in findings {
        let path = from.join(Finding::folder_of(&finding.id)).join("reduced.rx");
        let case = Case::load(&path, rxc::Edition::default())?;
        let name = format!("{}-{}", finding.kind, finding.id).replace('-', "_");
        let folder = to.join("src").join(&name);
        let (is_valid, output, exit) = match case.expect {
            Expect::Runs { output, exit } => (true, output.unwrap_or_default(), exit.unwrap_or(0)),
            expect => (expect != Expect::Rejected, Vec::new(), 0),
        };
        // The title holds a compiler's own words, which must neither open nor close a comment.
        let title = format!("{} in {}", finding.kind, finding.culprit);
        let comment: String = title
            .replace('/', " / ")
            .chars()
            .filter(|&c| c == ' ' || c.is_ascii_graphic() && !"\"'".contains(c))
            .collect();
        let verdict = if is_valid { "Pass" } else { "Fail" };
        let mut source = format!(
            "/*\nTest Package: rxfuzz\nTest Target: {}\nVerdict: {verdict}\nComment: {comment}\n*/\n\n",
            finding.kind
        );
        source.extend(
            case.source.split_inclusive('\n').skip_while(|line| line.starts_with("// assay:")),
        );
        let [rx, input, out] = ["rx", "in", "out"].map(|extension| format!("{name}.{extension}"));
        let info = json!({
            "name": name,
            "active": true,
            "source": [rx],
            "input": [input],
            "output": [out],
            "compileexitcode": if is_valid { 0 } else { -1 },
            "exitcode": exit,
        });
        files.add(folder.join(rx), source);
        files.add(folder.join(input), case.input);
        files.add(folder.join(out), output);
        files.add(folder.join("testcase_info.json"), format!("{info:#}\n"));
        folders.push(folder);
    }
    files.ensure_harmless()?;
    for folder in folders {
        fs::create_dir_all(&folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
    }
    files.create()
}
