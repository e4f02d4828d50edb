//! The one table of commands. Key lookup, the footer, the help, the palette and `docs/keys.md` all read it.

use Context::{
    Board, Changes, Confirm, ConfirmByName, Graph, Help, Note, Picker, PlanLines, Reader, Request,
    Search, Timeline, Transcript,
};
use Group::{Comments, Deciding, Moving, Tasks, Team, Typing};

use super::State;
use super::changes::{self, ChangesAction};
use super::command::{Action, Command, Context, Group, Move};
use super::obstacles;
use super::page_search;
use super::transcript::{self, TranscriptAction};
use crate::model::RuleScope;

const BOARDS: &[Context] = &[Board, Graph, Timeline];
const VIEWS: &[Context] = &[Board, Graph, Timeline, Request, Reader];
const VIEWS_AND_TRANSCRIPT: &[Context] = &[Board, Graph, Timeline, Request, Reader, Transcript];
const EVERY_VIEW: &[Context] = &[Board, Graph, Timeline, Request, Reader, Transcript, Changes];
const LISTS: &[Context] = &[
    Board, Graph, Timeline, Request, PlanLines, Reader, Transcript, Changes, Picker, Help,
];
const PAGES: &[Context] = &[Request, PlanLines, Reader];
const QUEUE: &[Context] = &[Board, Request, PlanLines];
/// Where a cursor moves among lines that can be commented on.
const LINES: &[Context] = &[PlanLines, Changes];

const fn in_changes(name: &'static str, action: ChangesAction) -> Command {
    Command::new(name, Group::Changes, Action::Changes(action)).contexts(&[Changes])
}

/// In the order of the footer.
pub const COMMANDS: &[Command] = &[
    Command::new("open", Moving, Action::Open)
        .keys(&["enter"])
        .contexts(BOARDS)
        .help("Open the selected row")
        .footer("open")
        .usable_if(obstacles::can_open_row),
    Command::new("approve", Deciding, Action::Yes)
        .keys(&["a"])
        .contexts(QUEUE)
        .help("Approve, allow, pass or retry (opens it if unread)")
        .deliberate_if(State::would_say_yes)
        .usable_if(obstacles::can_say_yes_or_open),
    Command::new(
        "allow-for-session",
        Deciding,
        Action::AllowAlways(RuleScope::Session),
    )
    .keys(&["+"])
    .contexts(QUEUE)
    .help("Always allow tool calls like this one, in this session")
    .deliberate_if(State::would_say_yes)
    .footer("always allow")
    .usable_if(obstacles::can_allow_always),
    Command::new(
        "allow-for-project",
        Deciding,
        Action::AllowAlways(RuleScope::Project),
    )
    .keys(&["*"])
    .contexts(QUEUE)
    .help("Always allow tool calls like this one, in this project")
    .deliberate_if(State::would_say_yes)
    .footer("always, in this project")
    .usable_if(obstacles::can_allow_always),
    Command::new("reject", Deciding, Action::No)
        .keys(&["r"])
        .contexts(QUEUE)
        .help("Reject, deny, fail or dismiss, with a note")
        .usable_if(obstacles::can_say_no),
    Command::new("reject-with-checks", Deciding, Action::RejectWithDoubts)
        .keys(&["c"])
        .contexts(&[Request])
        .help("Reject a plan, starting your note from its hints")
        .footer("reject with hints")
        .usable_if(obstacles::can_reject_with_doubts),
    Command::new("plan-lines", Comments, Action::PlanLines)
        .keys(&["v"])
        .contexts(&[Request])
        .help("Show a plan line by line, to comment on it")
        .footer("comment on lines")
        .usable_if(obstacles::can_show_plan_lines),
    Command::new("comment", Comments, Action::Comment)
        .keys(&["c"])
        .contexts(LINES)
        .help("Comment on the selected lines, or edit their comment")
        .footer("comment")
        .usable_if(obstacles::has_line),
    Command::new("select-lines", Comments, Action::SelectRange)
        .keys(&["v"])
        .contexts(LINES)
        .help("Start or stop selecting several lines")
        .footer("select lines")
        .usable_if(obstacles::has_line),
    Command::new("delete-comment", Comments, Action::DeleteComment)
        .keys(&["x"])
        .contexts(LINES)
        .help("Delete the comment on this line")
        .deliberate()
        .footer("delete it")
        .usable_if(obstacles::can_delete_comment),
    Command::new("send-comments", Comments, Action::SendComments)
        .keys(&["s"])
        .contexts(&[Changes])
        .help("Send your comments on the changed files")
        .usable_if(obstacles::can_send_comments),
    Command::new("comments", Comments, Action::ListComments)
        .keys(&["#"])
        .contexts(&[Board, Request, PlanLines, Changes])
        .help("List the unsent comments, to edit one")
        .usable_if(obstacles::has_comments),
    Command::new("approve-with-note", Deciding, Action::YesWithNote)
        .keys(&["A"])
        .contexts(&[Request, PlanLines])
        .help("Approve, allow or pass, with a note")
        .deliberate()
        .usable_if(obstacles::can_say_yes),
    Command::new("pick", Deciding, Action::PickOption)
        .keys(&["1-9"])
        .contexts(&[Request, PlanLines])
        .help("Pick or tick an option, or a permission mode")
        .deliberate_if(State::would_pick_option)
        .footer("pick an option")
        .usable_if(obstacles::can_pick_option),
    Command::new("send-ticked", Deciding, Action::SendPicked)
        .keys(&["enter"])
        .contexts(&[Request])
        .help("Answer with the ticked options")
        .deliberate()
        .footer("answer with these")
        .usable_if(obstacles::can_send_ticked),
    Command::new("own-answer", Deciding, Action::OwnAnswer)
        .keys(&["w"])
        .contexts(&[Request])
        .help("Write your own answer; on a gate, waive it")
        .deliberate()
        .footer("own answer")
        .usable_if(obstacles::can_give_own_answer),
    Command::new("remedy", Deciding, Action::Remedy)
        .keys(&["f"])
        .contexts(&[Board, Reader])
        .help("Start the fix that an alert suggests")
        .deliberate()
        .usable_if(obstacles::can_remedy),
    Command::new("defer", Deciding, Action::Defer)
        .keys(&["d"])
        .contexts(&[Board, Request, Reader])
        .help("Dismiss, defer, or leave a permission to Claude Code")
        .deliberate()
        .footer("defer")
        .usable_if(obstacles::can_defer_or_dismiss),
    Command::new("hand-back", Deciding, Action::HandBack)
        .keys(&["-"])
        .contexts(QUEUE)
        .help("Leave a prompt to Claude Code's own dialog")
        .deliberate()
        .footer("leave to Claude Code")
        .usable_if(obstacles::can_hand_back),
    Command::new(
        "open-entry",
        Group::Transcript,
        Action::Transcript(TranscriptAction::Toggle),
    )
    .keys(&["enter"])
    .contexts(&[Transcript])
    .help("Expand or collapse a tool call or a long text")
    .footer("open"),
    Command::new(
        "search-transcript",
        Group::Transcript,
        Action::Transcript(TranscriptAction::Search),
    )
    .keys(&["/"])
    .contexts(&[Transcript])
    .help("Search the whole transcript")
    .footer("search"),
    Command::new(
        "previous-failure",
        Group::Transcript,
        Action::Transcript(TranscriptAction::Failure(false)),
    )
    .keys(&["F", "["])
    .contexts(&[Transcript])
    .help("Go to the previous failure")
    .footer("failure above"),
    Command::new(
        "next-failure",
        Group::Transcript,
        Action::Transcript(TranscriptAction::Failure(true)),
    )
    .keys(&["f", "]"])
    .contexts(&[Transcript])
    .help("Go to the next failure")
    .footer("failure below"),
    Command::new(
        "next-in-transcript",
        Group::Transcript,
        Action::Transcript(TranscriptAction::Match(true)),
    )
    .keys(&["n"])
    .contexts(&[Transcript])
    .help("Go to the next matching entry")
    .footer("next match")
    .usable_if(transcript::has_search),
    Command::new(
        "previous-in-transcript",
        Group::Transcript,
        Action::Transcript(TranscriptAction::Match(false)),
    )
    .keys(&["N"])
    .contexts(&[Transcript])
    .help("Go to the previous matching entry")
    .footer("earlier match")
    .usable_if(transcript::has_search),
    Command::new(
        "next-entry",
        Group::Transcript,
        Action::Transcript(TranscriptAction::Entry(true)),
    )
    .keys(&["tab"])
    .contexts(&[Transcript])
    .help("Go to the next entry"),
    Command::new(
        "previous-entry",
        Group::Transcript,
        Action::Transcript(TranscriptAction::Entry(false)),
    )
    .keys(&["shift-tab"])
    .contexts(&[Transcript])
    .help("Go to the previous entry"),
    in_changes("reviewed", ChangesAction::Mark)
        .keys(&["space"])
        .help("Mark or unmark the file as reviewed")
        .writes()
        .deliberate()
        .footer("reviewed")
        .usable_if(changes::can_mark),
    in_changes("next-file", ChangesAction::File(true))
        .keys(&["tab", "right"])
        .help("Go to the next file")
        .footer("next file"),
    in_changes("previous-file", ChangesAction::File(false))
        .keys(&["shift-tab", "left"])
        .help("Go to the previous file"),
    in_changes("next-hunk", ChangesAction::Hunk(true))
        .keys(&["]"])
        .help("Go to the next hunk")
        .footer("next hunk"),
    in_changes("previous-hunk", ChangesAction::Hunk(false))
        .keys(&["["])
        .help("Go to the previous hunk"),
    in_changes("since-review", ChangesAction::SinceReview)
        .keys(&["U"])
        .help("Show only what is new since your review")
        .footer("since review"),
    in_changes("whole-run", ChangesAction::WholeRun)
        .keys(&["w"])
        .help("Show the whole team's changes")
        .footer("whole team")
        .usable_if(changes::can_widen),
    in_changes("edit-file", ChangesAction::Edit)
        .keys(&["e"])
        .help("Open the file at this line in $VISUAL or $EDITOR")
        .deliberate()
        .footer("edit")
        .usable_if(changes::can_edit),
    in_changes("search-changes", ChangesAction::Search)
        .keys(&["/"])
        .help("Search the changed lines and the file names")
        .footer("search"),
    in_changes("next-in-changes", ChangesAction::Match(true))
        .keys(&["n"])
        .help("Go to the next matching line")
        .footer("next match")
        .usable_if(changes::has_search),
    in_changes("previous-in-changes", ChangesAction::Match(false))
        .keys(&["N"])
        .help("Go to the previous matching line")
        .usable_if(changes::has_search),
    in_changes("hide-files", ChangesAction::HideList)
        .keys(&["z"])
        .help("Hide or show the list of files"),
    Command::new("next-on-page", Moving, Action::MatchOnPage(1))
        .keys(&["n"])
        .contexts(PAGES)
        .help("Go to the next match on the page")
        .footer("next match")
        .usable_if(page_search::has_search),
    Command::new("previous-on-page", Moving, Action::MatchOnPage(-1))
        .keys(&["N"])
        .contexts(PAGES)
        .help("Go to the previous match on the page")
        .usable_if(page_search::has_search),
    Command::new("search-page", Moving, Action::SearchPage)
        .keys(&["/"])
        .contexts(PAGES)
        .help("Search the open page")
        .footer("search"),
    Command::new("jump", Moving, Action::Jump)
        .keys(&["J"])
        .contexts(VIEWS)
        .help("Jump to the agent's tmux pane")
        .deliberate()
        .footer("go to tmux pane")
        .usable_if(obstacles::can_jump),
    Command::new("send-again", Team, Action::SendAgain)
        .keys(&["."])
        .contexts(&[Board, Reader])
        .help("Send a failed message again")
        .deliberate()
        .footer("send again")
        .usable_if(obstacles::can_send_again),
    Command::new("run-checks", Tasks, Action::RunChecks)
        .keys(&["C"])
        .contexts(VIEWS)
        .help("Run the project's checks, or add the first")
        .deliberate()
        .footer("check")
        .usable_if(obstacles::has_project),
    Command::new("hold-gate", Tasks, Action::HoldGate)
        .keys(&["h"])
        .contexts(VIEWS)
        .help("Hold a gate so that only you can pass it, or undo that")
        .deliberate()
        .footer("hold")
        .usable_if(obstacles::can_toggle_gate),
    Command::new("add-check", Tasks, Action::AddCheck)
        .contexts(VIEWS)
        .help("Add a check: a command that must pass")
        .usable_if(obstacles::has_project),
    Command::new("remove-check", Tasks, Action::RemoveCheck)
        .contexts(VIEWS)
        .help("Remove a check")
        .usable_if(obstacles::has_checks),
    Command::new("owner", Tasks, Action::Owner)
        .keys(&["o"])
        .contexts(VIEWS)
        .help("Change a task's owner")
        .footer("owner")
        .usable_if(obstacles::can_edit_task),
    Command::new("block", Tasks, Action::AddBlocker)
        .keys(&["b"])
        .contexts(VIEWS)
        .help("Add a blocker to a task")
        .usable_if(obstacles::can_edit_task),
    Command::new("unblock", Tasks, Action::RemoveBlocker)
        .keys(&["B"])
        .contexts(VIEWS)
        .help("Remove one of a task's blockers")
        .usable_if(obstacles::can_unblock),
    Command::new("reopen", Tasks, Action::Reopen)
        .keys(&["O"])
        .contexts(VIEWS)
        .help("Reopen a task")
        .footer("reopen")
        .usable_if(obstacles::can_reopen),
    Command::new("cancel-task", Tasks, Action::CancelTask)
        .keys(&["X"])
        .contexts(VIEWS)
        .help("Cancel a task")
        .usable_if(obstacles::can_cancel_task),
    Command::new("hold-plans", Team, Action::HoldPlans)
        .keys(&["H"])
        .contexts(&[Board])
        .help("Turn plan review on, installing the hook if needed")
        .deliberate()
        .footer("turn plan review on")
        .usable_if(obstacles::can_hold_plans),
    Command::new("message", Team, Action::Message { urgent: false })
        .keys(&["m"])
        .contexts(VIEWS_AND_TRANSCRIPT)
        .help("Message a member, or answer its reply")
        .footer("message")
        .usable_if(obstacles::can_message_member),
    Command::new(
        "transcript",
        Moving,
        Action::Transcript(TranscriptAction::Show),
    )
    .keys(&["l"])
    .contexts(VIEWS)
    .help("Show an agent's transcript")
    .footer("transcript")
    .usable_if(transcript::can_show),
    Command::new("urgent", Team, Action::Message { urgent: true })
        .keys(&["!"])
        .contexts(VIEWS_AND_TRANSCRIPT)
        .help("Interrupt a member with an urgent message")
        .usable_if(obstacles::can_message_member),
    Command::new("broadcast", Team, Action::Broadcast)
        .keys(&["M"])
        .contexts(VIEWS)
        .help("Message everyone")
        .usable_if(obstacles::can_broadcast),
    Command::new("pause", Team, Action::Pause)
        .keys(&["p"])
        .contexts(VIEWS_AND_TRANSCRIPT)
        .help("Pause or resume a member")
        .deliberate()
        .usable_if(obstacles::can_pause_or_resume_member),
    Command::new("stop-the-line", Team, Action::PauseAll)
        .keys(&["P"])
        .contexts(VIEWS)
        .help("Pause or resume everyone")
        .deliberate()
        .footer("resume everyone")
        .usable_if(obstacles::can_pause_or_resume_all),
    Command::new("budget", Team, Action::Budget)
        .keys(&["$"])
        .contexts(&[Board])
        .help("Set a budget for the team or a member")
        .deliberate()
        .usable_if(obstacles::can_set_budget),
    Command::new("replace", Team, Action::Replace)
        .keys(&["x"])
        .contexts(VIEWS)
        .help("Ask the lead to replace a teammate")
        .usable_if(obstacles::can_replace_member),
    Command::new("changes", Moving, Action::Changes(ChangesAction::Show))
        .keys(&["D"])
        .contexts(VIEWS_AND_TRANSCRIPT)
        .help("Show the files changed by a member, task or team")
        .footer("changes")
        .usable_if(changes::can_show),
    Command::new("member", Moving, Action::GoToMember)
        .keys(&["@"])
        .contexts(&[
            Board, Graph, Timeline, Request, PlanLines, Reader, Transcript, Changes,
        ])
        .help("Open a member's page, from a list")
        .footer("members")
        .usable_if(obstacles::has_members),
    Command::new("shut-down", Team, Action::ShutDown)
        .keys(&["s"])
        .contexts(VIEWS)
        .help("Shut a teammate down")
        .footer("shut down")
        .usable_if(obstacles::can_shut_member_down),
    Command::new("shut-down-team", Team, Action::ShutDownAll)
        .keys(&["S"])
        .contexts(VIEWS)
        .help("Shut the whole team down")
        .usable_if(obstacles::can_shut_team_down),
    Command::new("take-over", Team, Action::TakeOver)
        .keys(&["E"])
        .contexts(QUEUE)
        .help("Answer a session's prompts here, or undo that")
        .deliberate()
        .footer("answer prompts here")
        .usable_if(obstacles::can_take_over),
    Command::new("release", Team, Action::Release)
        .keys(&["R"])
        .contexts(&[Board])
        .help("Release the team: let it work without you")
        .usable_if(obstacles::can_release),
    Command::new("pane", Moving, Action::Focus)
        .keys(&["1-6"])
        .contexts(BOARDS)
        .help("Go to a pane"),
    Command::new("next-pane", Moving, Action::NextPane)
        .keys(&["tab", "right"])
        .contexts(&[Board])
        .help("Go to the next pane"),
    Command::new("previous-pane", Moving, Action::PreviousPane)
        .keys(&["shift-tab", "left"])
        .contexts(&[Board])
        .help("Go to the previous pane"),
    Command::new("next-wave", Moving, Action::Sideways(true))
        .keys(&["right", "tab"])
        .contexts(&[Graph])
        .help("Among the dependencies, go to the next column")
        .footer("later"),
    Command::new("previous-wave", Moving, Action::Sideways(false))
        .keys(&["left", "shift-tab"])
        .contexts(&[Graph])
        .help("Among the dependencies, go to the column before")
        .footer("earlier"),
    Command::new("down", Moving, Action::Move(Move::Down))
        .keys(&["j", "down"])
        .contexts(LISTS)
        .help("Move down"),
    Command::new("up", Moving, Action::Move(Move::Up))
        .keys(&["k", "up"])
        .contexts(LISTS)
        .help("Move up"),
    Command::new("page-down", Moving, Action::Move(Move::PageDown))
        .keys(&["ctrl-d", "pagedown"])
        .contexts(LISTS)
        .help("Move down half a page"),
    Command::new("page-up", Moving, Action::Move(Move::PageUp))
        .keys(&["ctrl-u", "pageup"])
        .contexts(LISTS)
        .help("Move up half a page"),
    Command::new("top", Moving, Action::Move(Move::First))
        .keys(&["g", "home"])
        .contexts(LISTS)
        .help("Go to the top"),
    Command::new("bottom", Moving, Action::Move(Move::Last))
        .keys(&["G", "end"])
        .contexts(LISTS)
        .help("Go to the end, and follow anything new"),
    Command::new("back", Moving, Action::Back)
        .keys(&["esc"])
        .contexts(&[
            Graph, Timeline, Request, PlanLines, Reader, Transcript, Changes, Picker, Help,
        ])
        .help("Close what is open")
        .footer("back"),
    Command::new("clear", Moving, Action::Back)
        .keys(&["esc"])
        .contexts(&[Board])
        .help("Clear the filter, the zoom or the selections"),
    Command::new("zoom", Moving, Action::Zoom)
        .keys(&["z"])
        .contexts(&[Board])
        .help("Zoom the pane"),
    Command::new("preview", Moving, Action::Preview)
        .keys(&["V"])
        .contexts(&[Board])
        .help("Hide or show the preview")
        .usable_if(obstacles::has_room_for_preview),
    Command::new(
        "preview-down",
        Moving,
        Action::ScrollPreview(Move::PageDown),
    )
    .keys(&["]"])
    .contexts(&[Board])
    .help("Scroll the preview down")
    .usable_if(obstacles::shows_preview),
    Command::new("preview-up", Moving, Action::ScrollPreview(Move::PageUp))
        .keys(&["["])
        .contexts(&[Board])
        .help("Scroll the preview up")
        .usable_if(obstacles::shows_preview),
    Command::new("dependencies", Moving, Action::Graph)
        .keys(&["v"])
        .contexts(BOARDS)
        .help("Show the dependency view")
        .footer("dependencies")
        .usable_if(obstacles::has_tasks),
    Command::new("timeline", Moving, Action::Timeline)
        .keys(&["T"])
        .contexts(BOARDS)
        .help("Show the timeline")
        .footer("timeline")
        .usable_if(obstacles::has_team),
    Command::new("about", Moving, Action::About)
        .keys(&["i"])
        .contexts(BOARDS)
        .help("Show the team's details")
        .usable_if(obstacles::has_team),
    Command::new("show-checks", Moving, Action::ShowChecks)
        .contexts(VIEWS)
        .help("Show the checks and their output")
        .usable_if(obstacles::has_project),
    Command::new("since-you-left", Moving, Action::Recap)
        .keys(&["u"])
        .contexts(BOARDS)
        .help("Show what has happened since you left")
        .usable_if(obstacles::has_team),
    Command::new("narrow", Moving, Action::Narrow)
        .keys(&["n"])
        .contexts(&[Board])
        .help("Filter messages by member, task or kind")
        .footer("narrow")
        .usable_if(obstacles::has_team),
    Command::new("filter", Moving, Action::Filter)
        .keys(&["/"])
        .contexts(&[Board, Picker, Help])
        .help("Filter the pane or the list")
        .footer("filter")
        .usable_if(obstacles::can_filter),
    Command::new("find", Moving, Action::FindInView)
        .keys(&["/"])
        .contexts(&[Graph, Timeline])
        .help("Find a task or a member in this view")
        .footer("find")
        .usable_if(obstacles::has_team),
    Command::new("overview", Moving, Action::Overview)
        .keys(&["0"])
        .contexts(BOARDS)
        .help("Open or close the overview of teams and sessions")
        .footer("overview")
        .usable_if(obstacles::has_team),
    Command::new("teams", Moving, Action::Teams)
        .keys(&["t"])
        .contexts(BOARDS)
        .help("Switch team")
        .footer("teams")
        .usable_if(obstacles::has_other_team),
    Command::new("copy", Moving, Action::Copy)
        .keys(&["y"])
        .contexts(EVERY_VIEW)
        .help("Copy what is open or selected"),
    Command::new("palette", Moving, Action::Palette)
        .keys(&[":", "ctrl-p"])
        .contexts(EVERY_VIEW)
        .help("Search the commands")
        .footer("commands"),
    Command::new("help", Moving, Action::Help)
        .keys(&["?"])
        .contexts(&[
            Board, Graph, Timeline, Request, PlanLines, Reader, Transcript, Changes, Help,
        ])
        .help("List the keys")
        .footer("help"),
    Command::new("suspend", Moving, Action::Suspend)
        .keys(&["ctrl-z"])
        .contexts(LISTS)
        .help("Suspend to the shell"),
    Command::new("quit", Moving, Action::Quit)
        .keys(&["q", "ctrl-c"])
        .contexts(LISTS)
        .help("Quit")
        .deliberate_if(State::is_supervising)
        .footer("quit"),
    Command::new("send-note", Typing, Action::Accept)
        .keys(&["enter"])
        .contexts(&[Note])
        .help("Send the note")
        .footer("send"),
    Command::new("break-line", Typing, Action::BreakLine)
        .keys(&["alt-enter", "ctrl-j"])
        .contexts(&[Note])
        .help("Start a new line")
        .footer("new line"),
    Command::new("editor", Typing, Action::Editor)
        .keys(&["ctrl-g"])
        .contexts(&[Note])
        .help("Write the note in $VISUAL or $EDITOR")
        .footer("editor"),
    Command::new("reopen-with-fail", Typing, Action::ChooseReopening)
        .keys(&["ctrl-o"])
        .contexts(&[Note])
        .help("When failing a gate, choose the tasks to reopen")
        .footer("reopen a task")
        .usable_if(obstacles::can_choose_reopening),
    Command::new("keep-draft", Typing, Action::Back)
        .keys(&["esc", "ctrl-c"])
        .contexts(&[Note])
        .help("Close the note, and keep it as a draft")
        .footer("keep as a draft"),
    Command::new("accept", Typing, Action::Accept)
        .keys(&["enter"])
        .contexts(&[Context::Filter, Search, Picker])
        .help("Keep the filter, or pick the selected item")
        .deliberate_if(State::would_pick_a_decision)
        .footer("done"),
    Command::new("pick-member", Typing, Action::PickNumber)
        .keys(&["1-9"])
        .contexts(&[Picker])
        .help("In a list of members, choose one by its number or its capital letter")
        .deliberate_if(State::would_pick_a_decision)
        .footer("choose")
        .usable_if(obstacles::has_numbered_list),
    Command::new("next-match", Typing, Action::Move(Move::Down))
        .keys(&["down", "ctrl-n", "tab"])
        .contexts(&[Search])
        .help("Go to the next match"),
    Command::new("previous-match", Typing, Action::Move(Move::Up))
        .keys(&["up", "ctrl-p", "shift-tab"])
        .contexts(&[Search])
        .help("Go to the previous match"),
    Command::new("clear-filter", Typing, Action::Back)
        .keys(&["esc", "ctrl-c"])
        .contexts(&[Context::Filter, Search])
        .help("Clear the filter")
        .footer("clear"),
    Command::new("confirm", Typing, Action::Accept)
        .keys(&["y"])
        .contexts(&[Confirm])
        .help("Confirm")
        .deliberate()
        .footer("yes")
        .usable_if(obstacles::can_confirm),
    Command::new("confirm-name", Typing, Action::Accept)
        .keys(&["enter"])
        .contexts(&[ConfirmByName])
        .help("Confirm, once the name is typed")
        .deliberate_if(State::is_confirming_amid_typing)
        .footer("confirm"),
    Command::new("other-steps", Typing, Action::NextAlternative)
        .keys(&["tab"])
        .contexts(&[Confirm, ConfirmByName])
        .help("Change a shutdown's step, or when a check runs")
        .footer("switch")
        .usable_if(obstacles::has_alternatives),
    Command::new("cancel-name", Typing, Action::Back)
        .keys(&["esc", "ctrl-c"])
        .contexts(&[ConfirmByName])
        .help("Cancel, while typing a name")
        .footer("cancel"),
    Command::new("cancel", Typing, Action::Back)
        .keys(&["n", "esc", "enter"])
        .contexts(&[Confirm])
        .help("Cancel")
        .footer("no"),
    Command::new("quit-anyway", Typing, Action::Quit)
        .keys(&["q", "ctrl-c"])
        .contexts(&[Confirm])
        .help("Cancel; in the quit dialog, quit")
        .deliberate_if(State::is_asking_to_quit),
];
