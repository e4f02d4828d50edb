//! Drawing for terminals and fonts that have only ASCII.

use ratatui::buffer::Buffer;

/// Each ASCII character, and the glyphs of wavedeck's that it replaces.
const REPLACEMENTS: &[(&str, &str)] = &[
    ("+", "╭╮╰╯┌┐└┘├┤┬┴┼✓"),
    ("-", "─–—"),
    ("|", "│┃‖↕"),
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
    ("@", "↻"),
];

/// Writes the glyphs in a command as code points. Otherwise `→` would be drawn as `>`, and pass for
/// a redirection.
pub fn escape_glyphs(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        if REPLACEMENTS.iter().any(|(_, glyphs)| glyphs.contains(c)) {
            escaped.push_str(&format!("<U+{:04X}>", u32::from(c)));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Replaces wavedeck's own glyphs in a frame. Other characters in agents' words are left alone.
pub fn replace_glyphs(buffer: &mut Buffer) {
    for cell in &mut buffer.content {
        let symbol = cell.symbol();
        if symbol.is_ascii() {
            continue;
        }
        let replacement = REPLACEMENTS
            .iter()
            .find(|(_, glyphs)| glyphs.contains(symbol));
        if let Some((ascii, _)) = replacement {
            cell.set_symbol(ascii);
        }
    }
}
