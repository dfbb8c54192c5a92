//! Text from a trace stays text, on a terminal and in JSON, which ends up on terminals too.

/// Whether a character could steer a terminal, break a line, or reorder the text around it.
pub(super) fn is_unsafe(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}'
        )
}

/// `text` with whatever a terminal would not show as itself escaped.
pub fn printable(text: &str) -> String {
    text.chars().fold(String::new(), |mut printable, character| {
        match character {
            _ if is_unsafe(character) => printable.extend(character.escape_default()),
            _ => printable.push(character),
        }
        printable
    })
}
