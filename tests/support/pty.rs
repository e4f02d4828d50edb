//! The dashboard in an emulated terminal.

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use memchr::memmem::rfind;
use portable_pty::{Child, CommandBuilder, MasterPty, PtyPair, PtySize};

use super::{Home, PATIENCE, WAVEDECK, eventually};

pub const ENTER: &str = "\r";
/// In the form that cannot be taken for the start of another key.
pub const ESC: &str = "\x1b[27u";

/// F12, which does nothing but clear the last notice.
const NO_KEY: &str = "\x1b[24~";
/// Long enough for a key to stand alone, and for a request to count as read.
const PAUSE: Duration = Duration::from_millis(500);

const BEGIN_FRAME: &[u8] = b"\x1b[?2026h";
const END_FRAME: &[u8] = b"\x1b[?2026l";

struct Output {
    terminal: vt100::Parser,
    bytes: Vec<u8>,
    /// How many of them the terminal has been given.
    shown: usize,
}

impl Output {
    /// Like a real terminal, it shows a frame only once all of it has come.
    fn receive(&mut self, chunk: &[u8]) {
        self.bytes.extend(chunk);
        let waiting = &self.bytes[self.shown..];
        let unfinished =
            rfind(waiting, BEGIN_FRAME).filter(|&begun| Some(begun) > rfind(waiting, END_FRAME));
        let ready = unfinished.unwrap_or(waiting.len());
        self.terminal.process(&waiting[..ready]);
        self.shown += ready;
    }
}

pub struct Pty {
    child: Box<dyn Child + Send + Sync>,
    keyboard: Box<dyn Write + Send>,
    output: Arc<(Mutex<Output>, Condvar)>,
    master: Box<dyn MasterPty + Send>,
}

/// A program in the project, with a cleared environment.
pub fn command(home: &Home, program: &str, args: &[&str]) -> CommandBuilder {
    let mut command = CommandBuilder::new(program);
    command.args(args);
    command.env_clear();
    command.env("HOME", &home.path);
    command.env("TMPDIR", &home.path);
    command.env("TERM", "xterm-256color");
    for (name, value) in home.variables.iter() {
        command.env(name, value);
    }
    command.cwd(&home.project);
    command
}

pub fn open(cols: u16, rows: u16) -> PtyPair {
    portable_pty::native_pty_system()
        .openpty(PtySize {
            rows,
            cols,
            ..PtySize::default()
        })
        .unwrap()
}

impl Pty {
    pub fn spawn(home: &Home, args: &[&str], cols: u16, rows: u16) -> Self {
        Self::start(command(home, WAVEDECK, args), cols, rows)
    }

    pub fn start(command: CommandBuilder, cols: u16, rows: u16) -> Self {
        let pair = open(cols, rows);
        let child = pair.slave.spawn_command(command).unwrap();

        let terminal = vt100::Parser::new(
            NonZeroU16::new(rows).unwrap(),
            NonZeroU16::new(cols).unwrap(),
            0,
        );
        let output = Arc::new((
            Mutex::new(Output {
                terminal,
                bytes: Vec::new(),
                shown: 0,
            }),
            Condvar::new(),
        ));
        let (mut reader, shared) = (pair.master.try_clone_reader().unwrap(), output.clone());
        std::thread::spawn(move || {
            let mut chunk = [0; 1 << 16];
            while let Ok(length @ 1..) = reader.read(&mut chunk) {
                let Ok(mut output) = shared.0.lock() else {
                    return;
                };
                output.receive(&chunk[..length]);
                shared.1.notify_all();
            }
        });
        Self {
            child,
            keyboard: pair.master.take_writer().unwrap(),
            output,
            master: pair.master,
        }
    }

    pub fn pid(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    pub fn screen(&self) -> String {
        self.output.0.lock().unwrap().terminal.screen().contents()
    }

    /// Everything that was written to the terminal.
    pub fn bytes(&self) -> String {
        String::from_utf8_lossy(&self.output.0.lock().unwrap().bytes).into_owned()
    }

    pub fn is_restored(&self) -> bool {
        let output = self.output.0.lock().unwrap();
        let screen = output.terminal.screen();
        let is_cooked =
            format!("{:?}", self.master.get_termios().unwrap().local_flags).contains("ICANON");
        let has_mouse = screen.mouse_protocol_mode() != vt100::MouseProtocolMode::None;
        is_cooked
            && !has_mouse
            && !screen.alternate_screen()
            && !screen.hide_cursor()
            && !screen.bracketed_paste()
    }

    /// Presses keys, and gives the screen once another frame has been drawn.
    #[track_caller]
    pub fn step(&mut self, keys: &str) -> String {
        let before = self.output.0.lock().unwrap().bytes.len();
        self.press(keys);
        let undrawn = |output: &mut Output| !output.bytes[before..].ends_with(END_FRAME);
        let (output, wait) = self
            .output
            .1
            .wait_timeout_while(self.output.0.lock().unwrap(), PATIENCE, undrawn)
            .unwrap();
        let screen = output.terminal.screen().contents();
        drop(output);
        assert!(
            !wait.timed_out(),
            "nothing was drawn after {keys:?}\n{screen}"
        );
        screen
    }

    #[track_caller]
    pub fn wait_until(&self, what: &str, shows: impl Fn(&str) -> bool) -> String {
        let unmet = |output: &mut Output| !shows(&output.terminal.screen().contents());
        let (output, wait) = self
            .output
            .1
            .wait_timeout_while(self.output.0.lock().unwrap(), PATIENCE, unmet)
            .unwrap();
        let screen = output.terminal.screen().contents();
        drop(output);
        assert!(!wait.timed_out(), "never on screen: {what}\n{screen}");
        screen
    }

    #[track_caller]
    pub fn wait_for(&self, text: &str) -> String {
        self.wait_until(text, |screen| screen.contains(text))
    }

    #[track_caller]
    pub fn wait_for_no(&self, text: &str) -> String {
        self.wait_until(&format!("the end of {text}"), |screen| {
            !screen.contains(text)
        })
    }

    /// Waits for one line that has all of these.
    #[track_caller]
    pub fn wait_for_line(&self, parts: &[&str]) -> String {
        self.wait_until(&parts.join(" … "), |screen| {
            screen
                .lines()
                .any(|line| parts.iter().all(|part| line.contains(part)))
        })
    }

    pub fn press(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    /// Presses a deliberate key as a person does, with a pause on either side of it.
    ///
    /// The pauses are the input here. The first begins once the dashboard has drawn another frame,
    /// so that a dashboard that is behind with its keys does not shorten it.
    #[track_caller]
    pub fn press_alone(&mut self, key: &str) {
        self.step(NO_KEY);
        std::thread::sleep(PAUSE);
        self.press(key);
        std::thread::sleep(PAUSE);
    }

    /// Presses a deciding key by itself until `text` shows, trying again whenever it was ignored.
    #[track_caller]
    pub fn decide(&mut self, key: &str, text: &str) {
        const IGNORED: &str = "the key was ignored";
        for _ in 0..5 {
            self.step(NO_KEY);
            self.wait_for_no(IGNORED);
            std::thread::sleep(PAUSE);
            self.press(key);
            let screen = self.wait_until(text, |screen| {
                screen.contains(text) || screen.contains(IGNORED)
            });
            if screen.contains(text) {
                return;
            }
        }
        panic!("{key:?} was ignored every time\n{}", self.screen());
    }

    /// Opens the first request that has these words.
    #[track_caller]
    pub fn open_request(&mut self, words: &str) {
        self.press(&format!("1/{words}{ENTER}g/{ESC}{ENTER}"));
        self.wait_for("esc back");
    }

    /// Opens the first request, which must have `words` in it, and approves it.
    #[track_caller]
    pub fn approve(&mut self, words: &str) {
        self.press(ENTER);
        self.wait_for(words);
        self.wait_for("esc back");
        self.decide("a", "recorded: approved");
    }

    #[track_caller]
    pub fn reject(&mut self, note: &str) {
        self.decide("r", "Reject: what should change?");
        self.press(&format!("{note}{ENTER}"));
        self.wait_for("recorded: rejected");
    }

    pub fn exit_code(&mut self) -> u32 {
        eventually("the dashboard's exit", || self.child.try_wait().unwrap()).exit_code()
    }

    /// Quits, agreeing to the dialog if there is one.
    pub fn quit(mut self) {
        // Unlike `q`, this key needs no pause. The first may only close a note or a dialog.
        self.press("\x03\x03\x03");
        assert_eq!(self.exit_code(), 0);
    }

    pub fn crash(mut self) {
        super::signal(self.pid(), rustix::process::Signal::KILL);
        self.exit_code();
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            _ = self.child.kill();
            _ = self.child.wait();
        }
    }
}
