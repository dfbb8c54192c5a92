//! Numbers and names in the little room that a screen has.

use std::time::Duration;

use bytesize::ByteSize;
use tracewire_convert::model::printable;

use crate::text::grouped;

/// With three significant digits, and a unit that `--since` takes.
pub(super) fn duration(nanoseconds: impl Into<u128>) -> String {
    let nanoseconds = nanoseconds.into();
    let decimals = match nanoseconds.checked_ilog10() {
        Some(digits @ 3..12) => 2 - digits as usize % 3,
        _ => 0,
    };
    format!(
        "{:.decimals$?}",
        Duration::from_secs_f64(nanoseconds.min(u64::MAX.into()) as f64 / 1e9)
    )
}

pub(super) fn amount(total: i64, unit: &str) -> String {
    let (sign, size) = (if total < 0 { "-" } else { "" }, total.unsigned_abs());
    match unit {
        "nanoseconds" => format!("{sign}{}", duration(size)),
        "bytes" => format!("{sign}{}", ByteSize(size)),
        "count" => format!("{sign}{}", grouped(size)),
        _ => format!("{sign}{} {}", grouped(size), name(unit, 20)),
    }
}

/// A bar for each count, as high as that has digits beside the greatest.
pub(super) fn bars(counts: &[u64]) -> String {
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let most = counts.iter().max().map_or(0.0, |&most| (most as f64).ln());
    let bar = |count: u64| match count {
        0 => '·',
        _ if most == 0.0 => BARS[7],
        _ => BARS[(7.0 * (count as f64).ln() / most).round() as usize],
    };
    counts.iter().copied().map(bar).collect()
}

/// Text from the trace in at most `width` characters. Paths and functions tell most at their ends.
pub(super) fn name(text: &str, width: usize) -> String {
    let text = printable(text);
    match text.chars().count().checked_sub(width) {
        Some(excess @ 1..) => ['…'].into_iter().chain(text.chars().skip(excess + 1)).collect(),
        _ => text,
    }
}

/// A function's name without its type arguments, its parameters and its closures.
pub(super) fn function(text: &str, width: usize) -> String {
    let (mut short, mut depth, mut last) = (String::new(), 0_usize, ' ');
    for character in text.chars() {
        // One that opens a name, as in `<T as Trait>::method`, is a part of it.
        let follows_name =
            last.is_alphanumeric() && !short.ends_with("operator") || "}:".contains(last);
        match character {
            '<' | '(' if depth > 0 || follows_name => {
                short.truncate(short.trim_end_matches(':').len());
                depth += 1;
            }
            '>' | ')' if depth > 0 && last != '-' => depth -= 1,
            _ if depth == 0 => short.push(character),
            _ => {}
        }
        last = character;
    }
    name(&short.replace("::{{closure}}", ""), width)
}
