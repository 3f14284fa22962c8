//! The words of a line, and the registers and values that they spell.

pub(super) type Parsed<T> = Result<T, String>;

const REGISTERS: &str = "zero ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 \
    s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6";
/// Keeps the recursion over a value within any stack.
const MAX_PARENTHESES: usize = 200;

/// A number that may depend on addresses.
#[derive(Clone, Debug)]
pub(super) enum Value<'a> {
    Number(u32),
    Symbol(&'a str),
    /// Terms, each with whether it is subtracted.
    Sum(Vec<(bool, Value<'a>)>),
    /// `%hi`, `%lo`, or either relative to the instruction that holds it.
    Part {
        is_high: bool,
        is_relative: bool,
        of: Box<Value<'a>>,
    },
}

impl<'a> Value<'a> {
    pub fn part(self, is_high: bool) -> Value<'a> {
        Value::Part { is_high, is_relative: false, of: Box::new(self) }
    }

    /// `address` gives that of a symbol, and that of the instruction for `None`.
    pub fn evaluate<E>(&self, address: &impl Fn(Option<&str>) -> Result<u32, E>) -> Result<u32, E> {
        match self {
            Value::Number(number) => Ok(*number),
            Value::Symbol(name) => address(Some(name)),
            Value::Sum(terms) => terms.iter().try_fold(0u32, |sum, (is_subtracted, term)| {
                let term = term.evaluate(address)?;
                Ok(if *is_subtracted { sum.wrapping_sub(term) } else { sum.wrapping_add(term) })
            }),
            Value::Part { is_high, is_relative, of } => {
                let base = if *is_relative { address(None)? } else { 0 };
                let (high, low) = split(of.evaluate(address)?.wrapping_sub(base));
                Ok(if *is_high { high } else { low })
            }
        }
    }
}

/// The operands of a `lui` and an `addi` that make `number`.
pub(super) fn split(number: u32) -> (u32, u32) {
    (number.wrapping_add(0x800) >> 12, ((number << 20) as i32 >> 20) as u32)
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_.@$".contains(c)
}

pub(super) fn is_name(word: &str) -> bool {
    word.starts_with(is_name_char)
}

pub(super) fn words(line: &str) -> Parsed<Vec<&str>> {
    let (mut words, mut rest) = (Vec::new(), line);
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\r', '\x0b', '\x0c']);
        let length = match rest.as_bytes() {
            [] | [b'#', ..] => return Ok(words),
            [b'+' | b'-' | b'(' | b')' | b',' | b':', ..] => 1,
            [b'%', ..] => rest.find('(').ok_or("`%` must start a relocation")?,
            [b'\'', b'\\', _, b'\'', ..] => 4,
            [b'\'', inner, b'\'', ..] if *inner != b'\\' => 3,
            [b'"', text @ ..] => {
                let mut is_escaped = false;
                let closes = |&byte: &u8| {
                    let closes = byte == b'"' && !is_escaped;
                    is_escaped = byte == b'\\' && !is_escaped;
                    closes
                };
                2 + text.iter().position(closes).ok_or("a string does not end")?
            }
            _ if is_name(rest) => rest.find(|c| !is_name_char(c)).unwrap_or(rest.len()),
            _ => return Err(format!("unexpected character at `{rest}`")),
        };
        words.push(&rest[..length]);
        rest = &rest[length..];
    }
}

pub(super) fn register(words: &[&str]) -> Parsed<u8> {
    let number = match words {
        ["fp"] => Some(8),
        [name] => REGISTERS
            .split(' ')
            .position(|known| known == *name)
            .or_else(|| name.strip_prefix('x')?.parse().ok().filter(|&number| number < 32)),
        _ => None,
    };
    number.map(|it| it as u8).ok_or_else(|| format!("invalid register `{}`", words.concat()))
}

/// `offset(register)`, where the offset cannot be left out.
pub(super) fn address<'a>(words: &[&'a str]) -> Option<Parsed<(Value<'a>, u8)>> {
    let [offset @ .., "(", base, ")"] = words else { return None };
    let base = register(&[base]).ok().filter(|_| !offset.is_empty())?;
    Some(value(offset).map(|offset| (offset, base)))
}

pub(super) fn value<'a>(mut words: &[&'a str]) -> Parsed<Value<'a>> {
    let invalid = format!("invalid immediate `{}`", words.concat());
    let is_shallow = words.iter().filter(|&&word| word == "(").count() <= MAX_PARENTHESES;
    is_shallow.then(|| sum(&mut words)).flatten().filter(|_| words.is_empty()).ok_or(invalid)
}

fn sum<'a>(words: &mut &[&'a str]) -> Option<Value<'a>> {
    let mut terms = Vec::new();
    let mut is_subtracted = eat(words, "-");
    loop {
        terms.push((is_subtracted, term(words)?));
        is_subtracted = eat(words, "-");
        if !is_subtracted && !eat(words, "+") {
            return Some(Value::Sum(terms));
        }
    }
}

fn eat(words: &mut &[&str], word: &str) -> bool {
    words.first() == Some(&word) && words.split_off_first().is_some()
}

fn term<'a>(words: &mut &[&'a str]) -> Option<Value<'a>> {
    let word = *words.split_off_first()?;
    Some(match word.as_bytes() {
        b"(" => sum(words).filter(|_| eat(words, ")"))?,
        b"-" => Value::Number(
            number(words.split_off_first()?).filter(|&it| it <= 1 << 31)?.wrapping_neg(),
        ),
        [b'\'', b'\\', b'\'', _] => Value::Number(b'\''.into()),
        [b'\'', b'\\', letter, _] => Value::Number(escaped(*letter)?.into()),
        [b'\'', byte, _] => Value::Number((*byte).into()),
        [b'%', ..] => {
            let relative = word[1..].strip_prefix("pcrel_");
            let half =
                relative.unwrap_or(&word[1..]).get(..2).filter(|it| ["hi", "lo"].contains(it))?;
            Value::Part {
                is_high: half == "hi",
                is_relative: relative.is_some(),
                of: Box::new(term(words)?),
            }
        }
        [b'0'..=b'9', ..] => Value::Number(number(word)?),
        _ if is_name(word) => Value::Symbol(word),
        _ => return None,
    })
}

fn number(word: &str) -> Option<u32> {
    let (digits, radix) = match word.as_bytes() {
        [b'0', b'x', ..] => (&word[2..], 16),
        [b'0', b'b', ..] => (&word[2..], 2),
        [b'0', ..] => (word, 8),
        _ => (word, 10),
    };
    u32::from_str_radix(digits, radix).ok()
}

fn escaped(letter: u8) -> Option<u8> {
    Some(b"\n\t\r\0\\"[b"ntr0\\".iter().position(|&known| known == letter)?])
}

/// The bytes of a string literal, with the zero that ends them.
pub(super) fn string(word: &str) -> Parsed<Vec<u8>> {
    let inner = word.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
    let (mut rest, mut bytes) = (inner.ok_or("expected a string")?.bytes(), Vec::new());
    while let Some(byte) = rest.next() {
        bytes.push(match (byte == b'\\').then(|| rest.next()).flatten() {
            None => byte,
            Some(b'"') => b'"',
            Some(letter) => escaped(letter).ok_or("invalid escape character")?,
        });
    }
    bytes.push(0);
    Ok(bytes)
}
