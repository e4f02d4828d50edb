//! Follows a growing log of JSON records by offset.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use memchr::memmem;

use super::frame::{RECORD_START, count_lines, frame};
use super::read::is_absent;
use super::relay::relay;
use super::{FAULT_LIMIT, Fault, Object, RECORD_LIMIT, open};

/// How much is read at a time, so that a long log never holds up a decision or a change.
const SLICE: usize = 4 << 20;
/// The share of a slice that one thread frames.
const PIECE: usize = 64 << 10;
/// How many bytes, at the start and before the offset, must be unchanged for it to be the same log.
const ANCHOR: u64 = 256;

#[derive(Debug)]
pub struct Follower {
    path: PathBuf,
    position: Position,
    buffer: Vec<u8>,
    failed: bool,
}

#[derive(Debug, Default)]
struct Position {
    offset: u64,
    lines: u64,
    in_broken: bool,
    /// Part of a record past the limit has been passed over, and its line has not ended.
    in_oversized: bool,
    identity: Option<Identity>,
    faults: Vec<Fault>,
}

#[derive(Debug, PartialEq)]
struct Identity {
    inode: u64,
    anchors: Vec<u8>,
}

pub struct Item<T> {
    pub offset: u64,
    pub record: T,
}

/// What one read found.
pub struct Progress {
    /// The log shrank, was replaced or is gone: what was read before no longer holds, and nothing was read now.
    pub restarted: bool,
    /// The offset just past the last item.
    pub end: u64,
    /// Another read would find more.
    pub more: bool,
    /// Every fault in the log so far, when that has changed or the last read failed.
    pub faults: Option<Vec<Fault>>,
}

impl Follower {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            position: Position::default(),
            buffer: Vec::new(),
            failed: false,
        }
    }

    /// A follower of the last `length` bytes only, or `None` when the log is no longer than that.
    /// Its line numbers mean nothing.
    pub fn of_tail(path: &Path, length: u64) -> Option<Self> {
        let offset = open(path).ok()?.1.checked_sub(length)?;
        let position = Position {
            offset,
            in_broken: true,
            in_oversized: true,
            ..Position::default()
        };
        Some(Self {
            position,
            ..Self::new(path.to_owned())
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn offset(&self) -> u64 {
        self.position.offset
    }

    /// Reads the next slice. `read` runs on several threads, and an error from it is that record's fault.
    /// `each` gets the rest in order.
    pub fn advance<'a, T: Send>(
        &'a mut self,
        read: impl Fn(&Object<'a>) -> Result<T, String> + Sync,
        mut each: impl FnMut(Item<T>) + Send,
    ) -> io::Result<Progress> {
        self.advance_checked(read, |item| {
            each(item);
            None
        })
    }

    /// Like `advance`, but `each` may return a fault in a record that it has used all the same, such
    /// as an unreadable time. The fault is listed at the record's line.
    pub fn advance_checked<'a, T: Send>(
        &'a mut self,
        read: impl Fn(&Object<'a>) -> Result<T, String> + Sync,
        each: impl FnMut(Item<T>) -> Option<Fault> + Send,
    ) -> io::Result<Progress> {
        let failed_before = std::mem::replace(&mut self.failed, true);
        let (restarted, file) = self.reopen()?;
        let faults_before = self.position.faults.len();
        let mut more = restarted;
        if let Some((file, length)) = file.filter(|_| !restarted) {
            more = self.fill(&file, length)?;
            self.position.consume(&self.buffer, &read, each);
            self.position.identity = Some(Identity::of(&file, self.position.offset)?);
        }
        self.failed = false;
        let Position { offset, faults, .. } = &self.position;
        let faults =
            (restarted || failed_before || faults.len() != faults_before).then(|| faults.clone());
        Ok(Progress {
            restarted,
            end: *offset,
            more,
            faults,
        })
    }

    /// Frees the read buffer, for a log that has been caught up with.
    pub fn rest(&mut self) {
        self.buffer = Vec::new();
    }

    fn reopen(&mut self) -> io::Result<(bool, Option<(File, u64)>)> {
        let file = match open(&self.path) {
            Err(error) if is_absent(&error) => None,
            opened => Some(opened?),
        };
        let now = || {
            file.as_ref()
                .and_then(|(file, _)| Identity::of(file, self.position.offset).ok())
        };
        let restarted = self.position.identity.is_some() && self.position.identity != now();
        if restarted {
            self.position = Position::default();
        }
        Ok((restarted, file))
    }

    /// Fills the buffer with enough to make progress, and says whether the file has more.
    fn fill(&mut self, file: &File, length: u64) -> io::Result<bool> {
        let available =
            usize::try_from(length.saturating_sub(self.position.offset)).unwrap_or(usize::MAX);
        let mut filled = 0;
        loop {
            self.buffer
                .resize(available.min((filled * 2).clamp(SLICE, RECORD_LIMIT)), 0);
            read_on_every_core(
                file,
                &mut self.buffer[filled..],
                self.position.offset + filled as u64,
            )?;
            filled = self.buffer.len();
            let more = filled < available;
            if !more || filled == RECORD_LIMIT || memmem::find(&self.buffer, RECORD_START).is_some()
            {
                return Ok(more);
            }
        }
    }
}

impl Position {
    fn consume<'a, T: Send>(
        &mut self,
        mut bytes: &'a [u8],
        read: &(impl Fn(&Object<'a>) -> Result<T, String> + Sync),
        mut each: impl FnMut(Item<T>) -> Option<Fault> + Send,
    ) {
        if self.in_oversized {
            let line_end = memchr::memchr(b'\n', bytes);
            self.in_oversized = line_end.is_none();
            let skipped;
            (skipped, bytes) = bytes.split_at(line_end.unwrap_or(bytes.len()));
            self.pass(skipped);
        }
        let (before, in_broken, pieces) = (self.offset, self.in_broken, pieces(bytes));
        let frame_piece = |place: &Range<usize>| {
            frame(
                &bytes[place.clone()],
                place.end < bytes.len(),
                in_broken && place.start == 0,
                read,
            )
        };
        relay(&pieces, frame_piece, |place, framed| {
            let piece = &bytes[place.clone()];
            for (start, record) in framed.records {
                let offset = self.offset + start as u64;
                let cause = match record {
                    Ok(record) => each(Item { offset, record }).map(|fault| fault.text),
                    Err(cause) => Some(cause),
                };
                if let Some(cause) = cause {
                    self.complain(&piece[..start], cause);
                }
            }
            self.in_broken = framed.in_broken;
            self.pass(&piece[..framed.consumed]);
        });
        if self.offset == before && bytes.len() == RECORD_LIMIT {
            self.complain(
                &[],
                format!(
                    "the record is larger than the limit of {} MiB",
                    RECORD_LIMIT >> 20
                ),
            );
            (self.in_broken, self.in_oversized) = (true, true);
            self.pass(bytes);
        }
    }

    fn pass(&mut self, bytes: &[u8]) {
        self.offset += bytes.len() as u64;
        self.lines += count_lines(bytes);
    }

    fn complain(&mut self, preceding: &[u8], cause: String) {
        if self.faults.len() <= FAULT_LIMIT {
            self.faults
                .push(Fault::at(self.lines + count_lines(preceding) + 1, cause));
        }
    }
}

fn read_on_every_core(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    if buffer.len() <= SLICE / 4 {
        return file.read_exact_at(buffer, offset);
    }
    let (first, second) = buffer.split_at_mut(buffer.len() / 2);
    let middle = offset + first.len() as u64;
    let (first, second) = rayon::join(
        || read_on_every_core(file, first, offset),
        || read_on_every_core(file, second, middle),
    );
    first.and(second)
}

/// Cuts where records start. There is always at least one piece.
fn pieces(bytes: &[u8]) -> Vec<Range<usize>> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    while let Some(cut) = bytes
        .get(start + PIECE..)
        .and_then(|rest| memmem::find(rest, RECORD_START))
    {
        let end = start + PIECE + cut + 1;
        pieces.push(std::mem::replace(&mut start, end)..end);
    }
    pieces.push(start..bytes.len());
    pieces
}

impl Identity {
    /// Fails when the file has become shorter than `offset`.
    fn of(file: &File, offset: u64) -> io::Result<Self> {
        let length = offset.min(ANCHOR);
        let mut anchors = vec![0; 2 * length as usize];
        let (head, tail) = anchors.split_at_mut(length as usize);
        file.read_exact_at(head, 0)?;
        file.read_exact_at(tail, offset - length)?;
        Ok(Self {
            inode: file.metadata()?.ino(),
            anchors,
        })
    }
}
