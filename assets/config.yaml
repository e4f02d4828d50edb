# wavedeck's settings, with their defaults. To change one, put it in
# ~/.config/wavedeck/config.yaml (or under $XDG_CONFIG_HOME).

# What waits for you while a dashboard is open.
hold:
  plans: true
  permissions: true
  questions: true
  gates: false # every gate task, as if you had pressed h on each
  sessions: false # in a session with no teammates, its subagents' prompts too, which hides them from its terminal

# Seconds that a held plan or a paused call waits before the lead is told who is waiting.
tell_lead_after: 300

# Seconds that a held plan waits before it is refused with "no person answered".
# At most 86100, which is five minutes short of the hook's own timeout.
refuse_after: 86100

# Times are in seconds.
alerts:
  quiet_after: 600
  stalled_after: 60 # five times as long when you last typed in the lead's own terminal
  unclaimed_after: 300
  no_report_after: 120
  shutdown_ignored_after: 60
  edits_recent_for: 900 # how long an edit counts towards file_conflict and lead_implements
  context_full_at: 75 # percent
  most_teammates: 8
  most_tasks_each: 6
  fold_over: 2 # more alerts of one kind than this become one line
  on: [] # lead_implements and team_size are otherwise on only where a framework asks for them
  off: []

# US dollars for a million tokens, by any part of a model's name. No price, no money on screen.
#   sonnet: { input: 3, output: 15, cache_read: 0.3, cache_write: 3.75 }
# A write to the one-hour cache costs twice `input`, unless you add `cache_write_1h`.
prices: {}

# What a run may spend before it is paused: tokens as 500k or 5M, cache included, or money as 20usd.
# Enforced while a dashboard is open. `wavedeck budget` overrides these for one run.
budget:
  team: off
  member: off # for each teammate, with its subagents

# When something new needs you.
notify:
  bell: true
  desktop: osc9 # osc9, osc777 or off: which sequence your terminal turns into a notification
  title: true # a count in the window's title
  command: "" # run with the request as JSON on standard input, and with no shell

theme: auto # auto, dark, light or monochrome. NO_COLOR makes it monochrome.
ascii: false
mouse: true

# By role: accent, good, attention, bad, person. A name, 0 to 255, or "#rrggbb".
#   accent: blue
colors: {}

# By a command's name, which docs/keys.md lists. These take the place of its own keys.
#   approve: [y, ctrl-a]
keys: {}
