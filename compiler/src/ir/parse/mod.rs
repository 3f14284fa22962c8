//! Reads the text form of the IR. Names are resolved here; everything else is left to `check`.

mod body;
mod line;
#[cfg(test)]
mod tests;

pub use line::ParseError;

use super::print::FORMAT_VERSION;
use super::{Data, DataId, FuncId, Initial, Module};
use crate::target::Xlen;
use line::{Line, Parsed};
use rustc_hash::FxHashMap;

/// The module that `text` describes. It may be ill formed: [`check`](super::check) says.
pub fn parse(text: &str) -> Result<Module, ParseError> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let lines = text.lines().zip(1..).map(|(text, number)| Line::new(number, text));
    let lines: Vec<Line> = lines.filter(|line| !line.at_end()).collect();
    let mut module = Module::new(header(lines.first().copied().unwrap_or(Line::new(1, "")))?);
    let (globals, items) = outline(&lines[1..])?;
    for item in items {
        match item {
            Item::Data(line) => {
                module.data.push(data(line, &globals)?);
            }
            Item::Function(line, body) => {
                module.functions.push(body::function(line, body, &globals)?);
            }
        }
    }
    Ok(module)
}

fn header(mut line: Line) -> Parsed<Xlen> {
    if !line.eat("rxir") {
        return Err(line.expected(&format!("a header such as `rxir {FORMAT_VERSION} rv64`")));
    }
    let version = FORMAT_VERSION.to_string();
    line.token(&format!("format version {version}"), |token| (token == version).then_some(()))?;
    let xlen = line.token("`rv32` or `rv64`", |token| match token {
        "rv32" => Some(Xlen::X32),
        "rv64" => Some(Xlen::X64),
        _ => None,
    })?;
    line.finish()?;
    Ok(xlen)
}

/// The names that are visible in the whole module.
#[derive(Default)]
struct Globals<'a> {
    functions: FxHashMap<&'a str, FuncId>,
    data: FxHashMap<&'a str, DataId>,
}

impl Globals<'_> {
    fn data(&self, line: &mut Line) -> Parsed<DataId> {
        line.token("the name of some data", |name| self.data.get(name).copied())
    }
}

/// An item whose first line has been read up to its name.
enum Item<'a, 'lines> {
    Data(Line<'a>),
    Function(Line<'a>, &'lines [Line<'a>]),
}

/// Finds the items, so that each can name the later ones.
fn outline<'a, 'lines>(
    mut lines: &'lines [Line<'a>],
) -> Parsed<(Globals<'a>, Vec<Item<'a, 'lines>>)> {
    let (mut globals, mut items) = (Globals::default(), Vec::new());
    while let Some((&first, rest)) = lines.split_first() {
        let mut line = first;
        lines = rest;
        let repeated = if line.eat("data") {
            items.push(Item::Data(line));
            let named = |token: &'a str| token.starts_with('@').then_some(token);
            let name = line.token("a name such as `@table`", named)?;
            globals.data.insert(name, DataId::new(globals.data.len())).is_some()
        } else if line.eat("fn") {
            let end = rest.iter().position(|line| line.peek() == "}");
            let end = end.ok_or_else(|| first.error("this function has no closing `}` line"))?;
            items.push(Item::Function(line, &rest[..=end]));
            lines = &rest[end + 1..];
            let name = line.word("a function name")?;
            globals.functions.insert(name, FuncId::new(globals.functions.len())).is_some()
        } else {
            return Err(line.expected("`fn` or `data`"));
        };
        if repeated {
            return Err(first.error("an earlier item has the same name"));
        }
    }
    Ok((globals, items))
}

fn data(mut line: Line, globals: &Globals) -> Parsed<Data> {
    line.take();
    line.expect("=")?;
    let data = if line.eat("text") {
        Data::Text(line.string()?.into())
    } else if line.eat("size") {
        let size = line.number()?;
        line.expect("{")?;
        Data::Cells { size, cells: line.list("}", |line| initial_cell(line, globals))? }
    } else {
        return Err(line.expected("`text` or `size`"));
    };
    line.finish()?;
    Ok(data)
}

fn initial_cell(line: &mut Line, globals: &Globals) -> Parsed<(u32, Initial)> {
    let offset = line.number()?;
    line.expect(":")?;
    Ok(match line.literal()? {
        Some((ty, number)) => (offset, Initial::Scalar(ty, number)),
        None => (offset, Initial::Address(globals.data(line)?)),
    })
}
