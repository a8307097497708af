//! Makes JSON safe to print as one line.

/// The same JSON on one line, with no character that a terminal would act on.
///
/// Arguments keep the agent's own spacing, and JSON lets a string hold DEL and the C1 controls unescaped.
pub(crate) fn plain_line(json: String) -> String {
    // Every C1 control starts with the byte C2. Without an early exit this loop is vectorised.
    if !json.bytes().fold(false, |found, byte| found | (byte < 0x20) | (byte == 0x7f) | (byte == 0xc2)) {
        return json;
    }
    let mut line = String::with_capacity(json.len());
    for character in json.chars() {
        match character {
            '\n' | '\r' | '\t' => line.push(' '),
            _ if character.is_control() => line += &format!("\\u{:04x}", u32::from(character)),
            _ => line.push(character),
        }
    }
    line
}
