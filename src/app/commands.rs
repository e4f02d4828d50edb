//! The one table of commands. Key lookup, the footer, the help, the palette and `docs/keys.md` all read it.

use Action as A;
use Context::{
    Board, Confirm, Graph, Help, Note, Password, Picker, Reader, Request, Search, Timeline,
};
use Group::{Deciding, Moving, Tasks, Team, Typing};

use super::State;
use super::command::{Action, Command, Context, Group, Move};
use super::obstacles as why;

const BOARDS: &[Context] = &[Board, Graph, Timeline];
const VIEWS: &[Context] = &[Board, Graph, Timeline, Request, Reader];
const LISTS: &[Context] = &[Board, Graph, Timeline, Request, Reader, Picker, Help];
const QUEUE: &[Context] = &[Board, Request];

/// In the order of the footer.
#[rustfmt::skip]
pub const COMMANDS: &[Command] = &[
    Command::new("open", Moving, A::Open, &["enter"], BOARDS, "Open the selected row, or the first").hint("open").unless(why::no_rows),
    Command::new("approve", Deciding, A::Yes, &["a"], QUEUE, "Approve, allow, pass or retry; opens what is unread").deliberate_if(State::would_say_yes).unless(why::no_yes),
    Command::new("reject", Deciding, A::No, &["r"], QUEUE, "Reject, deny, fail or dismiss, with a note").unless(why::not_yes_or_no),
    Command::new("reject-with-checks", Deciding, A::RejectWithChecks, &["c"], &[Request], "Reject a plan, starting from its failed checks").hint("reject with these doubts").unless(why::no_doubts),
    Command::new("approve-with-note", Deciding, A::YesWithNote, &["A"], &[Request], "Approve, allow or pass, with a note").deliberate().unless(why::not_yes_or_no),
    Command::new("pick", Deciding, A::PickOption, &["1-9"], &[Request], "Pick an option, or tick one of several").deliberate_if(State::would_pick_option).hint("pick an option").unless(why::no_options),
    Command::new("send-ticked", Deciding, A::SendPicked, &["enter"], &[Request], "Answer with the ticked options").deliberate().hint("answer with these").unless(why::nothing_ticked),
    Command::new("own-answer", Deciding, A::OwnAnswer, &["w"], &[Request], "Write your own answer; on a gate, waive it").deliberate().hint("own answer").unless(why::no_other_way),
    Command::new("remedy", Deciding, A::Remedy, &["f"], &[Board, Reader], "Fix what an alert reports").deliberate().unless(why::no_remedy),
    Command::new("defer", Deciding, A::Defer, &["d"], &[Board, Request, Reader], "Defer an open request; dismiss an alert").deliberate().hint("defer").unless(why::not_deferrable),
    Command::new("jump", Moving, A::Jump, &["J"], VIEWS, "Jump to the tmux pane where it is asked or at work").deliberate().hint("jump to its pane").unless(why::no_pane),
    Command::new("send-again", Team, A::SendAgain, &["."], &[Board, Reader], "Send a failed message again").deliberate().hint("send again").unless(why::nothing_undelivered),
    Command::new("hold-gate", Tasks, A::HoldGate, &["h"], VIEWS, "Hold a gate for a person, or stop holding it").deliberate().hint("hold").unless(why::no_gate),
    Command::new("owner", Tasks, A::Owner, &["o"], VIEWS, "Change a task's owner").hint("owner").unless(why::no_task),
    Command::new("block", Tasks, A::AddBlocker, &["b"], VIEWS, "Make a task wait for another").unless(why::no_task),
    Command::new("unblock", Tasks, A::RemoveBlocker, &["B"], VIEWS, "Remove one of a task's blockers").unless(why::no_blockers),
    Command::new("reopen", Tasks, A::Reopen, &["O"], VIEWS, "Reopen a task").hint("reopen").unless(why::not_closed),
    Command::new("hold-plans", Team, A::HoldPlans, &["H"], &[Board], "Hold plans: install the hook, or undo a release").deliberate().hint("hold plans").unless(why::already_holding),
    Command::new("message", Team, A::Message { urgent: false }, &["m"], VIEWS, "Message a member").hint("message").unless(why::no_members),
    Command::new("urgent", Team, A::Message { urgent: true }, &["!"], VIEWS, "Message a member urgently, in mid-turn").unless(why::no_members),
    Command::new("broadcast", Team, A::Broadcast, &["M"], VIEWS, "Message everyone").unless(why::no_members),
    Command::new("pause", Team, A::Pause, &["p"], VIEWS, "Pause or resume a member").deliberate().unless(why::no_hook),
    Command::new("stop-the-line", Team, A::PauseAll, &["P"], VIEWS, "Stop the line, or resume everyone").deliberate().hint("resume everyone").unless(|state| why::no_hook(state).filter(|_| why::no_signals(state))),
    Command::new("replace", Team, A::Replace, &["x"], VIEWS, "Ask the lead to replace a teammate").unless(why::no_teammates),
    Command::new("shut-down", Team, A::ShutDown, &["s"], VIEWS, "Shut a teammate down: ask, then stop, then end").hint("shut down").unless(why::no_teammates),
    Command::new("shut-down-team", Team, A::ShutDownAll, &["S"], VIEWS, "Shut the whole team down").unless(|state| why::no_members(state).filter(|_| why::no_signals(state))),
    Command::new("release", Team, A::Release, &["R"], &[Board], "Release: end all holding for this team").unless(why::not_holding),

    Command::new("pane", Moving, A::Focus, &["1-6"], BOARDS, "Go to a pane"),
    Command::new("next-pane", Moving, A::NextPane, &["tab", "right"], &[Board], "Go to the next pane"),
    Command::new("previous-pane", Moving, A::PreviousPane, &["shift-tab", "left"], &[Board], "Go to the previous pane"),
    Command::new("next-wave", Moving, A::Sideways(true), &["right", "tab"], &[Graph], "Among the dependencies, go to the next wave").hint("later"),
    Command::new("previous-wave", Moving, A::Sideways(false), &["left", "shift-tab"], &[Graph], "Among the dependencies, go to the wave before").hint("earlier"),
    Command::new("down", Moving, A::Move(Move::Down), &["j", "down"], LISTS, "Move down"),
    Command::new("up", Moving, A::Move(Move::Up), &["k", "up"], LISTS, "Move up"),
    Command::new("page-down", Moving, A::Move(Move::PageDown), &["ctrl-d", "pagedown"], LISTS, "Move down half a page"),
    Command::new("page-up", Moving, A::Move(Move::PageUp), &["ctrl-u", "pageup"], LISTS, "Move up half a page"),
    Command::new("top", Moving, A::Move(Move::First), &["g", "home"], LISTS, "Go to the top"),
    Command::new("bottom", Moving, A::Move(Move::Last), &["G", "end"], LISTS, "Go to the end; in Messages, follow the newest"),
    Command::new("back", Moving, A::Back, &["esc"], &[Graph, Timeline, Request, Reader, Picker, Help], "Close what is open").hint("back"),
    Command::new("clear", Moving, A::Back, &["esc"], &[Board], "Clear the filter, the zoom or the selections"),
    Command::new("zoom", Moving, A::Zoom, &["z"], &[Board], "Zoom the pane"),
    Command::new("dependencies", Moving, A::Graph, &["v"], BOARDS, "Show the dependency view").hint("dependencies").unless(why::no_tasks),
    Command::new("timeline", Moving, A::Timeline, &["T"], BOARDS, "Show the timeline").hint("timeline").unless(why::no_team),
    Command::new("about", Moving, A::About, &["i"], BOARDS, "Show what is known about the team").unless(why::no_team),
    Command::new("narrow", Moving, A::Narrow, &["n"], &[Board], "Narrow messages to a member, pair, task or kind").hint("narrow").unless(why::no_team),
    Command::new("filter", Moving, A::Filter, &["/"], &[Board, Picker, Help], "Filter the pane or the list").hint("filter").unless(|state| why::no_team(state).filter(|_| state.dialog.is_none() && state.problems().next().is_none())),
    Command::new("teams", Moving, A::Teams, &["t"], BOARDS, "Switch team").hint("teams").unless(why::no_other_team),
    Command::new("copy", Moving, A::Copy, &["y"], VIEWS, "Copy what is open or selected").unless(why::nothing_to_copy),
    Command::new("palette", Moving, A::Palette, &[":", "ctrl-p"], VIEWS, "Find a command by its words").hint("commands"),
    Command::new("help", Moving, A::Help, &["?"], &[Board, Graph, Timeline, Request, Reader, Help], "List the keys").hint("help"),
    Command::new("suspend", Moving, A::Suspend, &["ctrl-z"], LISTS, "Suspend to the shell"),
    Command::new("quit", Moving, A::Quit, &["q", "ctrl-c"], LISTS, "Quit").deliberate_if(State::is_supervising).hint("quit"),

    Command::new("send-note", Typing, A::Accept, &["enter"], &[Note], "Send the note").hint("send"),
    Command::new("break-line", Typing, A::BreakLine, &["alt-enter", "ctrl-j"], &[Note], "Break the line").hint("new line"),
    Command::new("editor", Typing, A::Editor, &["ctrl-g"], &[Note], "Write the note in $VISUAL or $EDITOR").hint("editor"),
    Command::new("keep-draft", Typing, A::Back, &["esc", "ctrl-c"], &[Note], "Close the note, and keep it as a draft").hint("keep as a draft"),
    Command::new("accept", Typing, A::Accept, &["enter"], &[Context::Filter, Search, Picker], "Keep the filter, or take the choice").deliberate_if(State::would_pick_a_decision).hint("done"),
    Command::new("next-match", Typing, A::Move(Move::Down), &["down", "ctrl-n", "tab"], &[Search], "Go to the next match"),
    Command::new("previous-match", Typing, A::Move(Move::Up), &["up", "ctrl-p", "shift-tab"], &[Search], "Go to the match before"),
    Command::new("clear-filter", Typing, A::Back, &["esc", "ctrl-c"], &[Context::Filter, Search], "Clear the filter").hint("clear"),
    Command::new("confirm", Typing, A::Accept, &["y"], &[Confirm], "Confirm").deliberate().hint("yes").unless(why::nothing_to_confirm),
    Command::new("confirm-name", Typing, A::Accept, &["enter"], &[Password], "Confirm, once the name is typed").deliberate_if(State::has_had_no_pause_to_confirm).hint("confirm"),
    Command::new("other-steps", Typing, A::NextStep, &["tab"], &[Confirm, Password], "Show a shutdown's other steps").hint("other steps").unless(why::no_ladder),
    Command::new("cancel-name", Typing, A::Back, &["esc", "ctrl-c"], &[Password], "Cancel, while typing a name").hint("cancel"),
    Command::new("cancel", Typing, A::Back, &["n", "esc", "enter"], &[Confirm], "Cancel").hint("no"),
    Command::new("quit-anyway", Typing, A::Quit, &["q", "ctrl-c"], &[Confirm], "Cancel; in the quit dialog, quit").deliberate_if(State::is_asking_to_quit),
];
