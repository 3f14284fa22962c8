//! Constant objects as LLVM globals.

use super::{cell_type, type_name};
use crate::ir::{Data, DataId, Initial, Type};
use crate::target::Xlen;
use std::fmt::{self, Formatter};

pub(super) fn write(f: &mut Formatter, id: DataId, object: &Data, xlen: Xlen) -> fmt::Result {
    let name = format!("@data.{}", id.index());
    match object {
        Data::Text(bytes) => write_text(f, &name, bytes, xlen),
        Data::Cells { size, cells } => {
            let fields = fields(*size, cells, xlen);
            let types: Vec<&str> = fields.iter().map(|(ty, _)| ty.as_str()).collect();
            let values: Vec<String> = fields.iter().map(|(ty, is)| format!("{ty} {is}")).collect();
            let (types, values, align) = (types.join(", "), values.join(", "), xlen.bytes());
            writeln!(f, "{name} = private constant <{{ {types} }}> <{{ {values} }}>, align {align}")
        }
    }
}

/// A text is laid out as `texts.ll` describes.
fn write_text(f: &mut Formatter, name: &str, bytes: &[u8], xlen: Xlen) -> fmt::Result {
    let (word, length) = (type_name(xlen.word()), bytes.len());
    write!(f, "{name}.bytes = private constant [{} x i8] c\"", length + 1)?;
    for &byte in bytes {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => write!(f, "{}", char::from(byte))?,
            _ => write!(f, "\\{byte:02X}")?,
        }
    }
    writeln!(f, "\\00\"")?;
    write!(f, "{name} = private constant {{ ptr, {word}, {word} }} ")?;
    writeln!(f, "{{ ptr {name}.bytes, {word} {length}, {word} 0 }}")
}

/// The type and value of each cell, and of each gap between cells.
fn fields(size: u32, cells: &[(u32, Initial)], xlen: Xlen) -> Vec<(String, String)> {
    let gap =
        |bytes: u32| (bytes > 0).then(|| (format!("[{bytes} x i8]"), "zeroinitializer".to_owned()));
    let mut fields = Vec::with_capacity(cells.len());
    let mut end = 0;
    for &(offset, initial) in cells {
        let (ty, value) = match initial {
            Initial::Scalar(Type::Ptr, _) => (Type::Ptr, "null".to_owned()),
            Initial::Scalar(ty, number) => (ty, number.to_string()),
            Initial::Address(id) => (Type::Ptr, format!("@data.{}", id.index())),
        };
        fields.extend(gap(offset - end));
        fields.push((cell_type(ty).to_owned(), value));
        end = offset + ty.size(xlen);
    }
    fields.extend(gap(size - end));
    fields
}
