//! Inputs for programs of which little is known.

use crate::choices::Choices;
use crate::numbers;

const NUMBERS: usize = 20;

/// Mostly small numbers, which do as counts and indices. `landmarks` are those of the program.
pub(super) fn fresh(choose: &mut Choices, landmarks: &[i64]) -> Vec<u8> {
    let wild = choose.pick(&[0, 0, 10, 25, 50, 90]);
    // Numbers that lie close together around an edge make a short loop that wraps.
    let centre = choose.pick(&[i32::MAX.into(), -1, 0]);
    let mut text = String::with_capacity(4 * NUMBERS);
    for _ in 0..NUMBERS {
        let number = match choose.chance(wild).then(|| choose.below(5)) {
            None => choose.pick(&[0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 6, 7, 9, -1]),
            Some(0 | 1) => centre + i64::from(choose.below(7)) - 3,
            Some(2 | 3) if !landmarks.is_empty() => {
                choose.pick(landmarks).wrapping_add(choose.pick(&[-1, 0, 0, 1]))
            }
            Some(_) => numbers::interesting(choose, 32),
        };
        text.extend([itoa::Buffer::new().format(number as i32), "\n"]);
    }
    text.into_bytes()
}

/// `input` with a few of its numbers changed. Other words stay.
pub(super) fn varied(choose: &mut Choices, input: &[u8]) -> Vec<u8> {
    let words = input.split_inclusive(u8::is_ascii_whitespace);
    let value = |word: &[u8]| std::str::from_utf8(word).ok()?.trim_end().parse::<i64>().ok();
    let values: Vec<i64> = words.clone().filter_map(value).collect();
    let percent = choose.pick(&[10, 25, 50]).max(100 / (values.len() as u32 + 1));
    let mut result = Vec::new();
    for word in words {
        let Some(old) = value(word).filter(|_| choose.chance(percent)) else {
            result.extend(word);
            continue;
        };
        let new = match choose.below(8) {
            0 | 1 => old.wrapping_add(choose.pick(&[-1, 1])),
            2 => 0,
            3 => choose.pick(&values),
            4 | 5 => choose.below(8).into(),
            6 => choose.pick(&[-1, i32::MIN.into(), i32::MAX.into()]),
            _ => numbers::interesting(choose, 32),
        };
        result.extend((new as i32).to_string().bytes());
        result.extend(&word[word.trim_ascii_end().len()..]);
    }
    result
}

/// `count` neighbours of an input. The program may fault on any of them.
pub fn varied_inputs(input: &[u8], count: usize, seed: u64) -> Vec<Vec<u8>> {
    let choose = &mut Choices::seeded(seed);
    (0..count).map(|_| varied(choose, input)).filter(|it| it != input).collect()
}
