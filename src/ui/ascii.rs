//! Drawing for terminals and fonts that have only ASCII.

use ratatui::buffer::Buffer;

/// Every glyph that wavedeck draws, under what stands in for it.
const STAND_INS: &[(&str, &str)] = &[
    ("+", "╭╮╰╯┌┐└┘├┤┬┴┼✓"),
    ("-", "─–—"),
    ("|", "│‖"),
    ("#", "█■"),
    (".", "░·◌"),
    ("~", "▒…"),
    ("*", "●•"),
    ("o", "○"),
    ("%", "◐"),
    ("?", "◆"),
    ("x", "✗×"),
    (">", "▸→↳"),
    ("<", "←"),
    ("^", "↑★"),
    ("v", "↓"),
    ("=", "⇄"),
];

/// For a command, in which an arrow must not pass for a redirection.
pub fn spelt_out(text: &str) -> String {
    let interval = |c: char| match STAND_INS.iter().any(|(_, glyphs)| glyphs.contains(c)) {
        true => format!("<U+{:04X}>", u32::from(c)),
        false => c.to_string(),
    };
    text.chars().map(interval).collect()
}

/// Other characters in agents' words are left as they are.
pub fn flatten(buffer: &mut Buffer) {
    for cell in buffer
        .content
        .iter_mut()
        .filter(|cell| !cell.symbol().is_ascii())
    {
        if let Some((plain, _)) = STAND_INS
            .iter()
            .find(|(_, glyphs)| glyphs.contains(cell.symbol()))
        {
            cell.set_symbol(plain);
        }
    }
}
