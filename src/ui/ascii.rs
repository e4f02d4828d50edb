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

/// Writes the glyphs in a command as code points, so that an arrow cannot pass for a redirection.
pub fn spelt_out(text: &str) -> String {
    let mut spelt = String::new();
    for c in text.chars() {
        if STAND_INS.iter().any(|(_, glyphs)| glyphs.contains(c)) {
            spelt.push_str(&format!("<U+{:04X}>", u32::from(c)));
        } else {
            spelt.push(c);
        }
    }
    spelt
}

/// Replaces wavedeck's own glyphs in a frame. Other characters in agents' words are left alone.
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
