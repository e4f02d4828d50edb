//! Follows a growing log of JSON records by offset.
//!
//! Each call reads one *slice* of the log, and cuts it into *pieces* that are parsed in parallel.
//! A line that begins with `{` always starts a record, so cuts are made there. A *broken* record is
//! one that is not valid JSON. It is skipped and listed as a [`Fault`], and reading goes on.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use memchr::memmem;

use super::frame::{RECORD_START, count_lines, frame};
use super::parallel::map_in_order;
use super::read::is_absent;
use super::{FAULT_LIMIT, Fault, FromJson, RECORD_LIMIT, open};

/// How many bytes one call reads, so that a long log never delays a decision or another file.
const SLICE_BYTES: usize = 4 << 20;
/// A slice is cut into pieces of about this size, which are parsed in parallel.
const PIECE_BYTES: usize = 64 << 10;
/// More bytes than this are read by several threads.
const LONGEST_SINGLE_READ: usize = 512 << 10;
/// How many bytes a fingerprint has from the start of the log, and from just before the offset.
const FINGERPRINT_BYTES: u64 = 256;

/// Reads a log from where it last stopped, and notices when the log has been replaced.
#[derive(Debug)]
pub struct Follower {
    path: PathBuf,
    position: Position,
    /// Nothing past this offset is read.
    end: u64,
    /// Is given whole lines before they are parsed. It may move the bytes that are to be kept to
    /// the front, and gives their length. The records' offsets then mean nothing.
    pub shorten: fn(&mut [u8]) -> usize,
    buffer: Vec<u8>,
    last_read_failed: bool,
}

/// How far a log has been read, and what is known of the part before that.
#[derive(Debug, Default)]
struct Position {
    offset: u64,
    /// How many lines have ended before the offset.
    lines: u64,
    /// The offset is inside a broken record that spans lines.
    in_broken_record: bool,
    /// The rest of the current line is to be skipped unparsed.
    skips_line: bool,
    /// `None` until the first read.
    fingerprint: Option<Fingerprint>,
    faults: Vec<Fault>,
}

/// Tells a log that has only grown from one that was replaced or rewritten.
#[derive(Debug, PartialEq)]
struct Fingerprint {
    inode: u64,
    first_bytes: Vec<u8>,
    bytes_before_offset: Vec<u8>,
}

/// A record, and the offset in the log at which it starts.
pub struct LogRecord<T> {
    pub offset: u64,
    pub record: T,
}

/// What one read found.
pub struct Progress {
    /// The log has shrunk, been replaced or gone. Earlier records no longer hold, and this call has
    /// read nothing. The next call reads from the start.
    pub restarted: bool,
    /// The offset just past the last record that was read.
    pub end: u64,
    /// Another read would find more.
    pub more: bool,
    /// Every fault in the log so far. `None` when the list is the same as after the last read.
    pub faults: Option<Vec<Fault>>,
}

impl Follower {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            position: Position::default(),
            end: u64::MAX,
            shorten: |lines| lines.len(),
            buffer: Vec::new(),
            last_read_failed: false,
        }
    }

    /// A follower of only the last `length` bytes, or `None` when the log is shorter than that.
    /// The line numbers in its faults mean nothing.
    pub fn of_tail(path: &Path, length: u64) -> Option<Self> {
        let (_, file_length) = open(path).ok()?;
        Some(Self::of_range(
            path,
            file_length.checked_sub(length)?..u64::MAX,
        ))
    }

    /// A follower of only the records that lie wholly inside a range of bytes. The line numbers in
    /// its faults mean nothing.
    pub fn of_range(path: &Path, range: Range<u64>) -> Self {
        let mut follower = Self::new(path.to_owned());
        follower.end = range.end;
        follower.position.offset = range.start;
        // The offset is most likely in the middle of a record.
        follower.position.in_broken_record = range.start > 0;
        follower.position.skips_line = range.start > 0;
        follower
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn offset(&self) -> u64 {
        self.position.offset
    }

    /// Reads the next slice. `parse` turns each object into a record, on several threads, and an
    /// error from it is listed as a fault. `on_record` then gets the records in file order.
    pub fn advance<'a, R: FromJson<'a>, T: Send>(
        &'a mut self,
        parse: impl Fn(&R) -> Result<T, String> + Sync,
        mut on_record: impl FnMut(LogRecord<T>) + Send,
    ) -> io::Result<Progress> {
        self.advance_checked(parse, |record| {
            on_record(record);
            None
        })
    }

    /// Like `advance`, but `on_record` may return a fault in a record that it has used all the
    /// same, such as an unreadable time. The fault is listed at the record's line.
    pub fn advance_checked<'a, R: FromJson<'a>, T: Send>(
        &'a mut self,
        parse: impl Fn(&R) -> Result<T, String> + Sync,
        on_record: impl FnMut(LogRecord<T>) -> Option<Fault> + Send,
    ) -> io::Result<Progress> {
        let is_recovering = self.last_read_failed;
        // This stays set if any step below returns an error.
        self.last_read_failed = true;
        let opened = match open(&self.path) {
            Ok(opened) => Some(opened),
            Err(error) if is_absent(&error) => None,
            Err(error) => return Err(error),
        };
        let restarted = !self.is_same_log(opened.as_ref().map(|(file, _)| file));
        let fault_count_before = self.position.faults.len();
        let mut more = false;
        if restarted {
            self.position = Position::default();
            more = true;
        } else if let Some((file, length)) = opened {
            let offset = self.position.offset;
            let unread = length.min(self.end).saturating_sub(offset);
            let position = &mut self.position;
            let buffer = &mut self.buffer;
            let shorten = self.shorten;
            let read_slice = || {
                // Naming the buffer here moves it in, so that the records can borrow it for `'a`.
                let buffer = buffer;
                let more = fill_buffer(buffer, &file, offset, unread)?;
                position.consume(buffer, shorten, &parse, on_record);
                io::Result::Ok(more)
            };
            // On one of the pool's threads, the others stay awake between reading and parsing.
            more = if unread > LONGEST_SINGLE_READ as u64 {
                rayon::scope(|_| read_slice())?
            } else {
                read_slice()?
            };
            self.position.fingerprint = Some(Fingerprint::of(&file, self.position.offset)?);
        }
        self.last_read_failed = false;

        let faults = &self.position.faults;
        // After a failed read the caller shows that error, and needs the list again to replace it.
        let faults_changed = restarted || is_recovering || faults.len() != fault_count_before;
        Ok(Progress {
            restarted,
            end: self.position.offset,
            more,
            faults: faults_changed.then(|| faults.clone()),
        })
    }

    /// Frees the read buffer. Call it once the log has been read to its end.
    pub fn free_buffer(&mut self) {
        self.buffer = Vec::new();
    }

    /// Whether the file, which is `None` if it has gone, still holds what has been read so far.
    fn is_same_log(&self, file: Option<&File>) -> bool {
        let Some(before) = &self.position.fingerprint else {
            return true;
        };
        let Some(file) = file else {
            return false;
        };
        Fingerprint::of(file, self.position.offset).is_ok_and(|now| now == *before)
    }
}

/// Reads one slice, or more if that holds no whole record. Returns whether the file has more.
fn fill_buffer(buffer: &mut Vec<u8>, file: &File, offset: u64, unread: u64) -> io::Result<bool> {
    let unread = usize::try_from(unread).unwrap_or(usize::MAX);
    let mut filled = 0;
    loop {
        let wanted = (filled * 2).clamp(SLICE_BYTES, RECORD_LIMIT);
        buffer.resize(wanted.min(unread), 0);
        read_in_parallel(file, &mut buffer[filled..], offset + filled as u64)?;
        filled = buffer.len();
        if filled == unread {
            return Ok(false);
        }
        if filled == RECORD_LIMIT || memmem::find(buffer, RECORD_START).is_some() {
            return Ok(true);
        }
    }
}

impl Position {
    /// Parses the whole records in `bytes`, which start at the offset, and moves past them.
    fn consume<'a, R: FromJson<'a>, T: Send>(
        &mut self,
        bytes: &'a mut [u8],
        shorten: fn(&mut [u8]) -> usize,
        parse: &(impl Fn(&R) -> Result<T, String> + Sync),
        mut on_record: impl FnMut(LogRecord<T>) -> Option<Fault> + Send,
    ) {
        let bytes = self.skip_line(bytes);
        let is_buffer_full = bytes.len() == RECORD_LIMIT;
        let offset_before = self.offset;
        let starts_in_broken_record = self.in_broken_record;
        let frame_piece = |piece: Piece<'a>| {
            let length = piece.bytes.len();
            let kept = if piece.is_complete {
                shorten(piece.bytes)
            } else {
                length
            };
            let bytes: &'a [u8] = &piece.bytes[..kept];
            let in_broken_record = starts_in_broken_record && piece.is_first;
            let framed = frame(bytes, piece.is_complete, in_broken_record, parse);
            (bytes, length - kept, framed)
        };
        let mut rest: &[u8] = &[];
        map_in_order(
            split_into_pieces(bytes),
            frame_piece,
            |(piece, left_out, framed)| {
                for (start, record) in framed.records {
                    let offset = self.offset + start as u64;
                    let cause = match record {
                        Ok(record) => {
                            on_record(LogRecord { offset, record }).map(|fault| fault.text)
                        }
                        Err(cause) => Some(cause),
                    };
                    if let Some(cause) = cause {
                        self.add_fault(&piece[..start], cause);
                    }
                }
                self.in_broken_record = framed.in_broken_record;
                self.move_past(&piece[..framed.consumed]);
                self.offset += left_out as u64;
                rest = &piece[framed.consumed..];
            },
        );
        // A buffer of the largest size held no whole record, so reading again would not help.
        if self.offset == offset_before && is_buffer_full {
            self.skip_oversized_record(rest);
        }
    }

    /// Moves past the rest of a line that is to be skipped, and returns what follows it.
    fn skip_line<'a>(&mut self, bytes: &'a mut [u8]) -> &'a mut [u8] {
        if !self.skips_line {
            return bytes;
        }
        let line_end = memchr::memchr(b'\n', bytes);
        self.skips_line = line_end.is_none();
        let (skipped, rest) = bytes.split_at_mut(line_end.unwrap_or(bytes.len()));
        self.move_past(skipped);
        rest
    }

    fn skip_oversized_record(&mut self, start_of_record: &[u8]) {
        let limit = RECORD_LIMIT >> 20;
        let cause = format!("the record is larger than the limit of {limit} MiB");
        self.add_fault(&[], cause);
        self.in_broken_record = true;
        self.skips_line = true;
        self.move_past(start_of_record);
    }

    fn move_past(&mut self, bytes: &[u8]) {
        self.offset += bytes.len() as u64;
        self.lines += count_lines(bytes);
    }

    /// `preceding` is the bytes between the offset and the faulty record.
    fn add_fault(&mut self, preceding: &[u8], cause: String) {
        // One fault beyond the limit is kept, to show that the list is incomplete.
        if self.faults.len() <= FAULT_LIMIT {
            let line = self.lines + count_lines(preceding) + 1;
            self.faults.push(Fault::at(line, cause));
        }
    }
}

impl Fingerprint {
    /// Fails when the file has become shorter than `offset`.
    fn of(file: &File, offset: u64) -> io::Result<Self> {
        let length = offset.min(FINGERPRINT_BYTES);
        let read_at = |start: u64| {
            let mut bytes = vec![0; length as usize];
            file.read_exact_at(&mut bytes, start)?;
            io::Result::Ok(bytes)
        };
        Ok(Self {
            inode: file.metadata()?.ino(),
            first_bytes: read_at(0)?,
            bytes_before_offset: read_at(offset - length)?,
        })
    }
}

/// Fills `buffer` from `offset`. A large buffer is filled by several threads, because copying from
/// the page cache is limited by the speed of one core.
fn read_in_parallel(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    if buffer.len() <= LONGEST_SINGLE_READ {
        return file.read_exact_at(buffer, offset);
    }
    let (first, second) = buffer.split_at_mut(buffer.len() / 2);
    let middle = offset + first.len() as u64;
    let (first_result, second_result) = rayon::join(
        || read_in_parallel(file, first, offset),
        || read_in_parallel(file, second, middle),
    );
    first_result.and(second_result)
}

/// Bytes that are parsed by one thread.
struct Piece<'a> {
    bytes: &'a mut [u8],
    is_first: bool,
    /// A record starts right after it. Only the last piece can end in one that is still being written.
    is_complete: bool,
}

/// Splits bytes only where a record starts. There is always at least one piece.
fn split_into_pieces(mut bytes: &mut [u8]) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    while let Some(further) = bytes.get(PIECE_BYTES..)
        && let Some(newline) = memmem::find(further, RECORD_START)
    {
        let (piece, rest) = bytes.split_at_mut(PIECE_BYTES + newline + 1);
        pieces.push(Piece {
            bytes: piece,
            is_first: pieces.is_empty(),
            is_complete: true,
        });
        bytes = rest;
    }
    pieces.push(Piece {
        bytes,
        is_first: pieces.is_empty(),
        is_complete: false,
    });
    pieces
}
