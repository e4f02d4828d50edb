//! Reads the patch that git prints.

use std::io::{self, BufRead};
use std::path::PathBuf;
use std::sync::Arc;

use super::candidates::SUBMODULE_MODE;
use super::git::path_from;
use crate::model::{Digest, FileStatus, Hunk, Remark, Text};

/// The lines of a file with a longer patch are counted and not kept.
const MOST_FILE_BYTES: usize = 4 << 20;
/// Once this much has been kept, only the lines of short patches still are.
const MOST_BYTES: usize = 24 << 20;
const SHORT_PATCH_BYTES: usize = 2 << 10;

const LINK_MODE: &str = "120000";
const EXECUTABLE_MODE: &str = "100755";

/// One file's part of a patch.
pub struct FilePatch {
    /// From the top of the working tree.
    pub path: PathBuf,
    pub renamed_from: Option<PathBuf>,
    pub status: FileStatus,
    pub added: usize,
    pub removed: usize,
    pub hunks: Vec<Arc<Hunk>>,
    pub remarks: Vec<Remark>,
    pub version: Digest,
    pub old_version: Option<Digest>,
}

impl FilePatch {
    pub fn new(path: PathBuf, status: FileStatus, version: Digest) -> Self {
        Self {
            path,
            renamed_from: None,
            status,
            added: 0,
            removed: 0,
            hunks: Vec::new(),
            remarks: Vec::new(),
            version,
            old_version: None,
        }
    }

    /// Takes in one of the lines before the first hunk.
    fn read_header(&mut self, line: &[u8]) {
        // The header has the ids of both contents, so it stands for the whole diff.
        self.version = Digest::of([&*self.version.0.to_string(), &String::from_utf8_lossy(line)]);
        if let Some(name) = line.strip_prefix(b"rename from ") {
            self.status = FileStatus::Renamed;
            self.renamed_from = Some(unquote(name));
        } else if let Some(name) = line.strip_prefix(b"rename to ") {
            self.path = unquote(name);
        }
        let line = String::from_utf8_lossy(line);
        let words: Vec<&str> = line.split(' ').collect();
        match words[..] {
            ["new", "file", "mode", mode] => {
                self.status = FileStatus::Added;
                self.remark_on_mode(mode);
            }
            ["deleted", "file", "mode", mode] => {
                self.status = FileStatus::Deleted;
                self.remark_on_mode(mode);
            }
            ["new", "mode", EXECUTABLE_MODE] => self.remarks.push(Remark::Executable),
            ["new", "mode", _] => self.remarks.push(Remark::NotExecutable),
            ["index", ids, ref mode @ ..] => {
                self.old_version = ids.split_once("..").map(|(old, _)| Digest::of([old]));
                self.remark_on_mode(mode.first().unwrap_or(&""));
            }
            ["Binary", "files", ..] => self.remarks.push(Remark::Binary),
            _ => {}
        }
    }

    fn remark_on_mode(&mut self, mode: &str) {
        match mode {
            LINK_MODE => self.remarks.push(Remark::Link),
            SUBMODULE_MODE => self.remarks.push(Remark::Submodule),
            _ => {}
        }
    }

    /// Git gives a file that became a link, or the reverse, as a deletion and then an addition.
    fn merge_addition(&mut self, addition: Self) {
        self.status = FileStatus::Modified;
        self.added += addition.added;
        self.hunks.extend(addition.hunks);
        self.remarks.extend(addition.remarks);
        self.version = Digest(self.version.0 ^ addition.version.0);
        self.old_version = None;
    }
}

pub fn parse(patch: &mut dyn BufRead) -> io::Result<Vec<FilePatch>> {
    let mut reader = Reader::default();
    let mut line = Vec::new();
    while patch.read_until(b'\n', &mut line)? > 0 {
        reader.read_line(line.strip_suffix(b"\n").unwrap_or(&line));
        line.clear();
    }
    reader.finish_file();
    Ok(reader.files)
}

#[derive(Default)]
struct Reader {
    files: Vec<FilePatch>,
    file: Option<FilePatch>,
    /// The text of the current file's hunks, for as long as it is short enough to keep.
    body: Vec<u8>,
    body_bytes: usize,
    kept_bytes: usize,
}

impl Reader {
    /// Every line of a hunk starts with a sign, so no content can pass for a header.
    fn read_line(&mut self, line: &[u8]) {
        if let Some(names) = line.strip_prefix(b"diff --git ") {
            self.finish_file();
            // Unless the file was renamed, which later lines say, the two names are the same.
            let name = unquote(&names[..names.len() / 2]);
            let path = name.strip_prefix("a").unwrap_or(&name).to_owned();
            self.file = Some(FilePatch::new(path, FileStatus::Modified, Digest(0)));
            return;
        }
        let Some(file) = &mut self.file else { return };
        if self.body_bytes == 0 && !line.starts_with(b"@@ ") {
            return file.read_header(line);
        }
        file.added += usize::from(line.starts_with(b"+"));
        file.removed += usize::from(line.starts_with(b"-"));
        self.body_bytes += line.len() + 1;
        if self.body_bytes <= MOST_FILE_BYTES {
            self.body.extend(line);
            self.body.push(b'\n');
        }
    }

    fn finish_file(&mut self) {
        let Some(mut file) = self.file.take() else {
            return;
        };
        let room = MOST_BYTES.saturating_sub(self.kept_bytes);
        if self.body_bytes <= room.clamp(SHORT_PATCH_BYTES, MOST_FILE_BYTES) {
            self.kept_bytes += self.body_bytes;
            file.hunks = hunks(&String::from_utf8_lossy(&self.body));
        } else {
            file.remarks.push(Remark::TooLarge);
        }
        self.body.clear();
        self.body_bytes = 0;
        match self.files.last_mut() {
            Some(deletion) if deletion.path == file.path => deletion.merge_addition(file),
            _ => self.files.push(file),
        }
    }
}

fn hunks(body: &str) -> Vec<Arc<Hunk>> {
    let lines: Vec<&str> = body.split_terminator('\n').collect();
    let parts = lines.chunk_by(|_, next| !next.starts_with("@@ "));
    parts.filter_map(hunk).map(Arc::new).collect()
}

/// Reads `@@ -12,7 +12,9 @@ heading`, and the lines after it.
fn hunk(lines: &[&str]) -> Option<Hunk> {
    let (header, lines) = lines.split_first()?;
    let (ranges, heading) = header.strip_prefix("@@ -")?.split_once(" @@")?;
    let (old, new) = ranges.split_once(" +")?;
    let start = |range: &str| range.split(',').next()?.parse().ok();
    Some(Hunk {
        heading: Text::line(heading.trim_start_matches([' ', '\u{feff}'])),
        ..Hunk::from_patch(start(old)?, start(new)?, lines)
    })
}

/// Git writes an unusual name as a string of the C language.
fn unquote(name: &[u8]) -> PathBuf {
    let quoted = name
        .strip_prefix(b"\"")
        .and_then(|rest| rest.strip_suffix(b"\""));
    let Some(quoted) = quoted else {
        return path_from(name).to_owned();
    };
    let mut plain = Vec::new();
    let mut bytes = quoted.iter().copied();
    while let Some(byte) = bytes.next() {
        if byte != b'\\' {
            plain.push(byte);
            continue;
        }
        plain.push(match bytes.next().unwrap_or(b'\\') {
            b'a' => 0x07,
            b'b' => 0x08,
            b't' => b'\t',
            b'n' => b'\n',
            b'v' => 0x0b,
            b'f' => 0x0c,
            b'r' => b'\r',
            first @ b'0'..=b'3' => {
                let digits = bytes.by_ref().take(2);
                digits.fold(first & 7, |value, digit| value * 8 + (digit & 7))
            }
            other => other,
        });
    }
    path_from(&plain).to_owned()
}
