//! Input as a C++ stream reads it, which is what REIMU's `scanf` is made of.

#[derive(Default)]
pub(super) struct Stream {
    bytes: Vec<u8>,
    position: usize,
    /// Once a read has failed or met the end, every later one fails.
    pub is_spent: bool,
}

fn is_space(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == 0x0b
}

impl Stream {
    pub fn new(bytes: Vec<u8>) -> Stream {
        Stream { bytes, ..Stream::default() }
    }

    pub fn byte(&mut self) -> Option<u8> {
        self.byte_if(|_| true)
    }

    fn byte_if(&mut self, is_wanted: impl Fn(u8) -> bool) -> Option<u8> {
        self.is_spent |= self.position == self.bytes.len();
        let byte = self.bytes.get(self.position).filter(|&&it| !self.is_spent && is_wanted(it))?;
        self.position += 1;
        Some(*byte)
    }

    fn run(&mut self, is_wanted: impl Fn(u8) -> bool) -> Vec<u8> {
        std::iter::from_fn(|| self.byte_if(&is_wanted)).collect()
    }

    pub fn word(&mut self) -> Option<Vec<u8>> {
        self.run(is_space);
        Some(self.run(|byte| !is_space(byte))).filter(|word| !word.is_empty())
    }

    /// Zero if there is none, and the nearest that fits if it is too large.
    pub fn number(&mut self, is_signed: bool) -> i64 {
        self.run(is_space);
        let is_negative = self.byte_if(|byte| b"+-".contains(&byte)) == Some(b'-');
        let digits = self.run(|byte| byte.is_ascii_digit());
        let size = digits
            .iter()
            .fold(0, |size: i64, digit| (10 * size + i64::from(digit - b'0')).min(1 << 40));
        let largest = if is_signed { (1 << 31) - i64::from(!is_negative) } else { u32::MAX.into() };
        self.is_spent |= digits.is_empty() || size > largest;
        match (is_negative, is_signed) {
            (true, true) => -size.min(largest),
            (true, false) if size <= largest => (size as u32).wrapping_neg().into(),
            _ => size.min(largest),
        }
    }
}
