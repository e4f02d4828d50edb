//! Keeps the start and the end of a command's output, however much it prints.

use std::collections::VecDeque;

use crate::model::Text;

const START_BYTES: usize = 16 << 10;
const END_BYTES: usize = 48 << 10;

#[derive(Default)]
pub struct CappedOutput {
    start: Vec<u8>,
    end: VecDeque<u8>,
    bytes_left_out: u64,
}

impl CappedOutput {
    pub fn push(&mut self, bytes: &[u8]) {
        let room = START_BYTES - self.start.len();
        let (for_start, for_end) = bytes.split_at(room.min(bytes.len()));
        self.start.extend(for_start);
        self.end.extend(for_end);
        let excess = self.end.len().saturating_sub(END_BYTES);
        self.end.drain(..excess);
        self.bytes_left_out += excess as u64;
    }

    pub fn into_text(self) -> Text {
        let mut bytes = self.start;
        if self.bytes_left_out > 0 {
            bytes.extend(format!("\n[{} bytes left out]\n", self.bytes_left_out).bytes());
        }
        bytes.extend(self.end);
        let mut text = String::new();
        for line in String::from_utf8_lossy(&bytes).lines() {
            // A progress bar writes over its own line, and only its last state would be seen.
            let last_state = line.rsplit('\r').find(|state| !state.is_empty());
            text += last_state.unwrap_or_default();
            text.push('\n');
        }
        Text::new(&text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_output_keeps_its_start_and_end_and_says_what_is_missing() {
        let mut output = CappedOutput::default();
        output.push(b"first\n");
        for _ in 0..1_000 {
            output.push(&[b'x'; 1_000]);
        }
        output.push(b"\nlast\n");
        let text = output.into_text();
        assert!(text.starts_with("first\nx") && text.ends_with("x\nlast\n"));
        let left_out = 1_000_012 - START_BYTES - END_BYTES;
        assert!(text.contains(&format!("[{left_out} bytes left out]")));
        assert!(text.len() < START_BYTES + END_BYTES + 100);
    }

    #[test]
    fn output_becomes_plain_text() {
        let mut output = CappedOutput::default();
        output.push(b"10%\r50%\r\x1b[32mdone\x1b[0m\r\n\x1b]0;title\x07\xff");
        assert_eq!(
            output.into_text(),
            "done\n<U+001B>]0;title<U+0007>\u{fffd}\n"
        );
    }
}
