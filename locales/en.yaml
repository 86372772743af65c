# Markdown. {name} is filled in; {count|one|many} picks a form by a number.
# A digest begins "Daily reflection" in every language, and the answers that code reads stay English.

start.owner: |
  Hello. I'm your assistant, and you are my owner.

  When I get something wrong, just say so. I'll ask whether to keep your correction, and one tap makes it hold.

  /help lists the commands.
start.guest: Hello. Ask me anything; /help lists the commands.
start.stranger: This assistant is private. If you know its owner, give them your id, {id}.
start.unpaired: "I have no owner yet. If that is you, open the pairing link in Examen's log."
help: |
  Talk to me as you would to anyone, and correct me when I'm wrong.

  {commands}
menu.new: start a new conversation
menu.stop: stop the reply in progress
menu.retry: answer my last message again
menu.done: save what is worth keeping
menu.private: talk without being learned from
menu.forget: erase the message that this replies to
menu.reminders: list and cancel reminders
menu.files: list and delete kept files
menu.memory: what I know about you
menu.skills: list the skills
menu.model: show or switch the model
menu.timezone: show or set your time zone
menu.usage: tokens and cost
menu.share: in a group, share a note with it
menu.unshare: stop sharing a note
menu.help: this list
menu.reflect: review open lessons; also run, dry-run, status
menu.lessons: what has been learned
menu.why: the lessons behind a reply
menu.history: past decisions
menu.undo: reverse the last decision
menu.todos: open todos
menu.report: a chart of the learning
menu.status: health and tokens
menu.reload: read the settings again
menu.pause: stop answering other chats
menu.resume: answer them again
menu.allow: let a person or group in, by id
menu.deny: shut one out
menu.policy: who may talk to me

command.owner_only: Only my owner can do that, in our private chat.
command.running: That is under way already.
usage.reflect: Use /reflect to review, or /reflect run, /reflect dry-run or /reflect status.
usage.lessons: |
  Use /lessons, or follow it with:
  list, stats or check
  read 10 --layer 2 --tag format
  remove, test, widen, pin, unpin, promote or demote, and an id or a part of the text
  enforce 7 max-words 20, or enforce 7 off
  restore, and an id
  log technical "what went wrong" "what to do"
  Tags: correction, preference, workflow, technical, format
usage.why: Send /why as a reply to one of my messages, or with a lesson's id from /lessons.
usage.history: Use /history, or /history 12 for one decision in full.
usage.undo: "Use /undo for your last decision, as a reply to a receipt, or with an id from /history."
usage.todos: Use /todos, or /todos done 3.
usage.timezone: I don't know that zone. Just tell me where you are, or name it as in /timezone Asia/Tokyo or /timezone UTC+3.
usage.share: Send /share and a note's name in a group, as in /share shopping. Both chats can then read and change it.
usage.unshare: Use /unshare with the name of a shared note. /share lists them.
usage.allow: Use /allow with a numeric id. People get theirs by sending me /start; for a group, send /allow in it.
usage.deny: "Use /deny with a numeric id, or as a reply to that person's message. Sent alone in a group, it shuts out the group."
usage.policy: Use /policy owner_only, /policy allowlist or /policy open.
usage.forget: Send /forget as a reply to a message of your own.
list.more: … and {count} more

new.done: New conversation.
new.private: New conversation, still private.
stop.done: Stopped.
stop.idle: Nothing was running.
retry.nothing: There is no finished message of yours to answer again.
private.on: 🔒 Private. This is a new conversation, and nothing in it is learned from. /private again ends it.
private.off: No longer private. This is a new conversation.
private.one: 🔒 That message is kept from reflection.
private.not_yours: Reply with /private to a message of your own, or send it alone.
forget.done: |
  Forgotten: the message, my reply, and their copies in the search index, recordings, logs and quotes.
  Saved notes, reminders and approved lessons stay. Backups made before now still hold it; daily ones until they are rotated out.
forget.waiting: It is erased, but another program is reading my database and keeps an old copy alive. I'll confirm once that program lets go.
forget.partly: "⚠️ It is erased, except from files that I couldn't rewrite. My owner has to check these by hand: {files}"
check.avoid: "Each reply is checked for: {value}"
check.avoid-opening: "No reply may begin with: {value}"
check.includes: "Each reply must say: {value}"
check.no-emoji: "Emoji are taken out of each reply."
check.no-exclamation: "Exclamation marks are taken out of each reply."
check.lowercase: "Each reply is put in small letters."
check.no-format: "Each reply is checked for: {value}"
check.use-format: "Each reply of more than two sentences must have {value}."
check.starts-with: "Each reply begins with: {value}"
check.ends-with: "Each reply ends with: {value}"
check.max-characters: "Each reply is held to {value} {value|character|characters}."
check.max-words: "Each reply is held to {value} {value|word|words}."
check.max-sentences: "Each reply is held to {value} {value|sentence|sentences}."
check.max-paragraphs: "Each reply is held to {value} {value|paragraph|paragraphs}."
check.max-items: "Each reply is held to {value} {value|list item|list items}."
check.min-words: "Each reply must have at least {value} {value|word|words}."
check.no-closing-question: "No reply may end with a question."
check.language: "Each reply is checked to be in {value}."
check.confirm: "I wait for your ✅ before I use {value}."
check.second-look: "I read each reply again before I send it, which costs one more model call."
check.format.lists: "lists"
check.format.tables: "tables"
check.format.headings: "headings"
check.format.emphasis: "bold or italics"
check.language.ar: "Arabic"
check.language.de: "German"
check.language.en: "English"
check.language.es: "Spanish"
check.language.fr: "French"
check.language.hi: "Hindi"
check.language.it: "Italian"
check.language.ja: "Japanese"
check.language.ko: "Korean"
check.language.nl: "Dutch"
check.language.pt: "Portuguese"
check.language.ru: "Russian"
check.language.sv: "Swedish"
check.language.tr: "Turkish"
check.language.vi: "Vietnamese"
check.language.zh: "Chinese"
check_syntax.no_name: "name a check: one of {names}"
check_syntax.unknown: "there is no check called `{name}`; use one of {names}"
check_syntax.invisible: "the check has an invisible character; type it again instead of pasting it"
check_syntax.open_quote: "a quotation mark is not closed; add the closing one"
check_syntax.alone: "write `{name}` by itself"
check_syntax.no_text: "`{name}` needs words to look for, as in `{name} hello`"
check_syntax.long_text: "shorten the text of `{name}` to {max} characters"
check_syntax.phrases: "give `{name}` 1 to {max} words, as in `{name} hello`"
check_syntax.formats: "follow `{name}` with lists, tables, headings or emphasis"
check_syntax.one_format: "`{name}` takes one format, as in `{name} lists`"
check_syntax.number: "`{name}` needs one number from 1 to {max}, as in `{name} 20`"
check_syntax.language: "`language` knows {codes}; for another, use `second-look`"
check_syntax.tool: "`confirm` needs the name of one tool, as in `confirm reminder_cancel`"

reminders.none: No reminders here. Ask me to set one.
reminders.item: |
  **{id}** · {text}
  {when}
reminders.task: "🤖 task, {when}"
reminders.paused: "⏸ paused · {when}"
reminders.started: |
  ▶️ {text}
  {when}
date.today: today
date.tomorrow: tomorrow
date.moment: "{day} {time}"
date.weekdays: Mon Tue Wed Thu Fri Sat Sun
date.months: Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec
repeat.minute: every minute
repeat.minutes: every {count} minutes
repeat.hour: every hour
repeat.hours: every {count} hours
repeat.day: every day
repeat.days: every {count} days
repeat.week: every week
repeat.weeks: every {count} weeks
repeat.month: every month
repeat.months: every {count} months
repeat.year: every year
repeat.years: every {count} years
repeat.weekdays: every {days}
repeat.monthly: on day {day} of each month
repeat.yearly: every year on {day} {month}
repeat.at: "{days} at {times}"
repeat.until: "{repeats}, until {day}"
repeat.next: "{repeats}; next {next}"
reminders.cancelled: "Cancelled: {text}"
reminders.set: ⏰ Set
reminders.dropped: 🔕 Cancelled
reminders.snoozed: 💤 Again {when}.
task.paused_quietly: "⏸ I paused the task “{text}”, because it keeps failing."
task.paused: |
  ⏸ I paused the task “{text}”, because it failed: {why}
delivery.reminder_refused: |
  ⚠️ Telegram refused a reminder for {place}: {why}
  > {text}
delivery.reply_refused: "⚠️ Telegram refuses my replies in {place}: {why}"
timezone.is: "Your time zone is {zone}, where it is {time}. To change it: /timezone Tokyo"
timezone.changed: 🕰 Your time zone is now {zone}, where it is {time}.
timezone.moved: "{count} repeating {count|reminder keeps its|reminders keep their} time of day."
timezone.receipt: 🕰 Time zone
model.choose: I'm using **{name}**. Tap another to switch.
model.only: I'm using **{name}**, and the server lists no other. /model NAME tries one by its name.
model.more: There {count|is|are} {count} more; /model and a part of a name finds them.
model.unknown: The server has no model “{name}”. It offers these.
model.several: Several models match “{name}”. Which one?
model.changed: ✅ Now using **{name}**.
model.offer_eval: Shall I test whether it keeps your {count} {count|lesson|lessons}? That takes a few calls for each.
model.eval: "**{name}** keeps {kept} of {count} {count|lesson|lessons}."
model.breaks: "⚠️ It breaks #{id}: {text}"
model.untested: "{count} {count|lesson has|lessons have} no recorded mistake to test on."
spent.today: "**Today**"
spent.month: "**This month**"
spent.chat: "Chat: {tokens} tokens"
spent.learning: "Learning: {tokens} tokens"
spent.cached: "{tokens} cached"
spent.at_least: at least {money}
spent.guests: Other chats used {tokens} of today's tokens.
spent.no_price: To see money for {names}, add `prices` to examen.yaml.
memory.none: I know nothing about you yet. Tell me what to remember.
memory.no_match: Nothing has those words.
memory.preferences: "**How you like things**"
memory.topic: "**{name}**"
memory.shared_topic: "**{name}** · shared with a group"
memory.entry: "{number} · {text}"
memory.more: There is more. /memory and a word finds an entry.
skills.none: No skills yet. Show me how you want a task done, and I'll propose one.
skills.item: "**{name}**: {about}"
skills.bare: "**{name}**"
skills.problem: ⚠️ {why}
skills.more: … and {count} more. /skills and a word finds them.
share.list: "Shared: {names}"
share.done: ✅ “{name}” is shared. Everyone here can read and change it, until /unshare {name}.
share.ended: “{name}” is no longer shared.
share.unknown: There is no note “{name}”. Start it in our private chat, where /memory shows the names.
share.near: "I have no note “{name}” to share. Did you mean: {names}?"
share.default_note: New facts go into that note unless you name another, so I don't share it. Start a list with a name of its own.
note_card.save: Save to **{name}**?
note_card.remove: Remove from **{name}**?
note_card.about: "Described as: {text}"
note_card.declined: ❌ Left as it was
note_card.own_notes: the notes
reminders.late: ⏰ (late)
wrap_up.lessons: "Testing {count} new {count|lesson|lessons}. What passes is proposed for approval."
wrap_up.nothing: Nothing needed saving.

turn.failed: |
  I couldn't answer: {why}
  Your message is kept; /retry asks again.
turn.failed_quietly: Sorry, I couldn't answer just now. /retry asks again.
turn.wrap_up_failed: "I couldn't finish the wrap-up. /done tries again."
turn.failed_elsewhere: "⚠️ I couldn't answer in another chat: {why}"
turn.fallback: "⚠️ The fallback model is answering: {why}"
turn.stuck: I went round in circles with my tools and stopped. Try asking another way, or in smaller steps.
turn.no_images: This model can't see pictures. Describe it in words, or set a model that can.
turn.picture_too_large: That picture is too large for the model. Send it as a photo, which Telegram shrinks, or in smaller parts.
turn.declined: The model's provider declined to answer that, or its filter stopped the reply. I'll leave it out of our conversation, so try other words. If harmless messages are declined too, /new starts afresh.
turn.silent: Done, with nothing to add.
turn.over_budget: I've reached today's limit. Please try again tomorrow.
turn.throttled: That's a lot at once. I'll answer the rest within a minute.
turn.cut_off: _(Cut off at the length limit. Say “go on” for more.)_
media.unread: "I can't read {name}: {why}"
media.kept_unread: "I've kept {name}, but can't read it: {why}"
media.kept_as_text: "That file holds a password or a key, so I've kept only its text, without that, as {name}. The original stays on Telegram, and I can send it back from there."
media.no_room: "There is no room to keep {name}, so I read it only this once. To make room: /files large"
media.unread_pages: "I couldn't read these pages of {name}: {pages}."
media.unseen_pages: "These pages of {name} are scans, and this model can't see pictures: {pages}."
media.too_many: I look at {count} pictures at a time. Reply to one of the others to ask about it.
files.none: No files here yet. Send me one, and I'll keep it.
files.title: "**{count} {count|file|files}** · {used} of {quota}"
files.item: "{number} · {name} · {day} · {size}"
files.more: … and {count} more. /files and a part of a name finds them; /files large lists the largest.
files.deleted: 🗑 Deleted {name}. Backups made before now still hold it.
files.kb: "{count} KB"
files.mb: "{count} MB"
media.kind: I can read photos, documents, voice notes, round videos and audio files, but not this kind.
media.voice: the voice note
media.too_large: Telegram lets bots fetch only up to 20 MB. Send a smaller file.
media.no_transcription: voice notes need EXAMEN_TRANSCRIPTION_MODEL to be set. Please type it instead.
media.picture: it isn't a JPEG, PNG, GIF or WebP under 3.7 MB. Send it as a photo.
permit.tool: May I run **{tool}**?
permit.address: |
  May I open this? I made the address up after reading a page or file, so check that it holds nothing private.
  {address}
permit.asker: Asked in another chat by {who}.
permit.allowed: ✅ Allowed
permit.not_run: ❌ Not run
permit.yes_words: yes y ok okay sure
permit.granted: ✅ I won't ask again about {name}.
permit.revoked: ↩️ I'll ask about {name} again.
document.binary: I don't know this format. Send it as text, PDF, Word, Excel, PowerPoint or OpenDocument.
document.damaged: it is damaged. Save it again, or paste its text.
document.locked: it is locked with a password. Send a copy without one.
document.old_format: it is in an old Office format. Save it as .docx, .xlsx, .pptx or PDF.
document.no_text: it holds no text. If it is made of pictures, send them as photos.
document.too_large: it holds over 20 MB of text. Send a part of it.
document.too_complex: it takes too much time or memory to read. Send a part of it.
document.no_reader: my reader didn't start. Examen needs a restart.
job.failed: "That didn't work: {why}"
job.upkeep_failed: "⚠️ The nightly upkeep stopped: {why}"
outage.disk_full: ⚠️ My disk is full, so I can't answer. Free some space, and I'll go on with the messages that wait.
outage.disk_error: ⚠️ My disk is full or failing, so I can't answer. Check its free space, and I'll go on with the messages that wait.
outage.read_only: ⚠️ I can't write to my database, so I can't answer. Make the home's `data` folder writable again.
outage.locked: ⚠️ Another program holds my database, so I can't answer. Close it, and I'll go on with the messages that wait.
outage.damaged: ⚠️ My database is damaged, so I may not answer. Stop me, and bring back a snapshot with `examen restore FILE`.
reload.failed: "The old settings stay in force: {why}"
reload.done: Settings reloaded.
reload.partly: Settings reloaded. Changes to Telegram, the web tools and MCP servers wait for a restart.

pause.on: ⏸ Paused. Messages from other chats wait until /resume.
pause.off: ▶️ Answering again.
access.allowed: "{id} is allowed."
access.this_group: This group
access.owner: That is you, and I always answer you.
access.denied: "{id} is shut out."
access.policy: |
  Policy: {policy}
  Allowed: {allowed}
  Denied: {denied}

button.undo: ↩️ Undo
button.yes: ✅ Yes
button.no: ❌ No
button.once: ✅ Once
button.always: ✅ Always
button.always_site: ✅ Always for this site
button.snooze_short: 💤 15 min
button.snooze_hour: 💤 1 hour
button.snooze_day: 💤 1 day
button.done: ✅ Done
button.stop_task: ⏹ Stop this task
button.start_again: ▶️ Start again
button.more: More
button.approve: ✅ Approve
button.reject: ❌ Reject
button.keep_new: ✅ Keep new
button.keep_old: ❌ Keep old
button.keep_both: ⚖️ Keep both
button.redraft: 🔄 Redraft
button.edit: ✏️ Edit
button.skip: ⏭ Skip
button.stop: ⏹ Stop
button.for_me: ✅ For me
button.everywhere: ✅ Everywhere
button.just_once: ❌ Just this once
button.details: 🔍
button.remove: ✅ Remove it
button.keep_it: ❌ Keep it
button.check: ☑️ Check
button.no_check: No check
button.end_date: 📅 End date
button.end_tomorrow: Tomorrow
button.end_week: In a week
button.end_month: In a month
button.end_never: Never
button.test: 🧪 Test now
button.item_approve: "✅ {number}"
button.item_everywhere: "✅ {number} everywhere"
button.item_remove: "✅ {number} remove"
button.item_reject: "❌ {number}"
button.item_new: "✅ {number} new"
button.item_old: "❌ {number} old"
button.item_both: "⚖️ {number} both"
button.item_details: "🔍 {number}"
tap.spent: That is settled already.
tap.not_yours: That button isn't yours.

progress.reading: ⏳ Reading {count} {count|turn|turns}…
progress.testing: ⏳ Testing lesson {nth} of {total}…
progress.step: ⏳ {doing}… (step {count})
progress.web_fetch: Reading a page
progress.web_search: Searching the web
progress.file_read: Reading a file
progress.run_command: Running code
progress.looking_up: Looking through my notes
progress.working: Working
progress.remote: Using {tool}
run.failed: |
  ⚠️ The reflection failed: {why}
  Nothing is lost; the next one reads the same conversations.
run.declined: The model's provider declined to read part of the conversation, so I skipped that part.
run.over_budget: Today's tokens for learning ran out; the rest waits.
run.todos: "{count} new {count|todo|todos}: /todos"
run.malformed: ⚠️ memories/self/learnings.md, line {line}, is malformed. A pending entry needs a “Proposed rule:” line.
run.refused_entry: "⚠️ memories/self/learnings.md, line {line}: {why}"
run.line_gone: "✏️ “{text}” is no longer in {file}, so its lesson is retired. If you reworded it, the line is yours now. If it went by mistake: /lessons restore {id}"
run.other_audience: "⚠️ {file}, line {line}: the advice of lesson {id} now stands under another chat's heading, so that chat gets it."
run.wording_kept: "{why}. Your words stay there as “Earlier wording”."
run.fixed_wording: this change can only be approved or rejected as it stands
run.marker_set: a marker decides nothing, so lesson {id} is still open. Decide it with /reflect.
run.rejected_entry: you rejected this as lesson {id}. Undo that in /history, or delete the entry.
run.dry: "**Dry run**, nothing changed. It read {turns} {turns|turn|turns} for {tokens} tokens and would propose {proposed}."
run.harm: "⚠️ I tested “{text}”, and it made {broke} of {controls} other {controls|answer|answers} worse. It stays in force. To drop it: /lessons remove #{id}"
move.kept: Kept on {count} occasions as advice. Approving makes it a standing rule; a guest's or a group's would then hold in every chat.
move.unused: No occasion in {count} active days. Approving removes it from here and moves it one step down. Rejecting keeps it for good.
move.full: This list is full, and it is the least used. Approving removes it from here and moves it one step down. Rejecting keeps it for good.
move.removals: "To remove: {reasons}. /lessons restore brings one back."
move.repeats: "#{id} repeats #{other}"
move.expired: "#{id} has expired"

digest.title: "**Daily reflection** · {count} {count|proposal|proposals}"
digest.idle: "**Daily reflection** · no new conversation, nothing to propose."
digest.nothing: "**Daily reflection** · read {count} {count|turn|turns}, nothing to propose."
digest.waiting: "{count} more {count|lesson waits|lessons wait}: /reflect"
digest.playbook: You rejected most recent proposals. The playbook in skills/self-reflection/SKILL.md may need tuning.
digest.hint: Tap, or type `approve all`, `approve {number}`, `reject {number} because …` or `refine {number} to …`
digest.conflict_hint: "For a conflict: `keep new {number}`, `keep old {number}` or `keep both {number}`"
digest.tally: "All decided: {applied} applied, {rejected} rejected."

audience.all: every chat
audience.owner: your own chat
audience.guest: the chat with {name}
audience.group: group {id}
speaker.owner: You
speaker.assistant: My reply
severity.high: high severity
severity.medium: medium severity
severity.low: low severity
card.title: "**{topic}** · lesson {id}"
card.rule: A rule for {audience}
card.advice: Advice for {audience}
card.preference: A preference for {audience}
card.file: "For {audience}, in {place}"
card.relocation: Moves from my instructions to {place}
card.replaces: "Replaces: {text}"
card.removes: "Removes: {text}"
card.leaves: "Leaves in its place: {text}"
card.conflict: "⚠️ Conflicts with: {text}"
card.conflict_proposed: "⚠️ Conflicts with an earlier proposal: {text}"
card.conflict_wider: Keeping only the new one removes that line from every chat.
card.regression: 🔁 I broke this rule after you approved it.
card.said: "{who}: “{quote}”"
card.by_hand: You typed this yourself.
card.imported: Imported from your former assistant ({file}).
card.unquoted: My own wording, with no quote behind it.
card.miss: "What went wrong: {text}"
card.seen_once: Seen once, on {date}
card.seen: Seen {count} {count|time|times} in {conversations} {conversations|conversation|conversations}, {first} to {last}
card.deferred: Deferred {count} {count|time|times}
card.stale: stale
card.untested: This wording is untested.
card.misfit: "⚠️ It can't be applied now: {why}"
card.error: "⚠️ The last try failed: {why}"
card.ask_keep: Keep this?
card.ask_change: Make this change?
card.ask_conflict: This goes against another rule. Which should hold?
card.ask_firmer: I broke a rule of yours. Make it firmer?
card.ask_removal: Remove this rule?
card.check_ends: Replies will no longer be checked for it.
card.removal: Approving removes it from the rules for {audience}.
card.regression_of: "Regression: lesson {id} did not hold"
card.example: |
  _Not:_ {bad}
  _But:_ {good}
card.until: Ends by itself on {date}

test.fit: Fit {percent}%
test.unjudged: The judge gave {count} invalid {count|answer, counted as a tie|answers, counted as ties}.
test.skipped: "{count} {count|recording|recordings} skipped: could not be replayed."
test.narrowed: "I narrowed it from: {text}"
test.example: |
  _Before:_ {before}
  _After:_ {after}
test.gate: "Fails the gate “{gate}”: {reason}"
test.reasoning: The reasoning is in memories/self/reflections/, under the day of the test.
test.fixes_all: "I tried it where I went wrong: it fixes the mistake."
test.fixes_some: "I tried it where I went wrong: it fixes {fixed} of {cases} answers."
test.fixes_none: I tried it where I went wrong, and it didn't fix the mistake.
test.harmless: "It did no harm to {controls} other {controls|answer|answers}."
test.harmful: "It made {broke} of {controls} other answers worse."
test.harmful_to_all: "It made {controls} other {controls|answer|answers} worse."
doubt.untested: I couldn't make a test for it.
doubt.poor_fit: It is often unclear when this applies.
doubt.reusable: I doubt that this will come up again.
doubt.non_trivial: This seems too obvious to need a rule.
doubt.specific: This seems too vague to follow.
doubt.verified: I'm not sure that this is what was said.
doubt.duplicate: "You seem to have this already: {text}"
gate.reusable: reusable
gate.non_trivial: not obvious
gate.specific: specific
gate.verified: verified
gate.duplicate: no duplicate

place.skill: the skill “{name}”
place.topic: the notes on “{name}”
place.notes: the notes

decided.for_owner: ✅ Kept, for you
decided.everywhere: ✅ Kept, for every chat
decided.approved: ✅ Approved
decided.removed: 🗑 Removed
decided.rejected: ❌ Not kept
decided.retired: No longer in force

left.title: "Left for you:"
left.removes: "• {number} removes something. If you want that: `approve {number}`"
left.conflict: "• {number} goes against another rule: `keep new {number}` or `keep old {number}`"
left.doubted: "• {number} didn't pass my test. To keep it anyway: `approve {number}`"

broken.despite_check: "⚠️ This model can't keep “{text}”: {count} replies broke it even after I had them rewritten. The rule stays. `examen eval --model NAME` tries another model."
broken.again: I broke this again, even in firmer words. Approving adds a check.
broken.no_check: This rule is only a line in my instructions. Approving adds a check.

objection.ask: What was wrong? Tap, or tell me in your own words.
objection.length: Too long
objection.length_said: That was too long. Keep your answers shorter.
objection.wrong: Not correct
objection.wrong_said: That was not correct. Check it and answer again.
objection.tone: Too chatty
objection.tone_said: That was too chatty. Just answer, without pleasantries.
objection.format: Too much formatting
objection.format_said: That had too much formatting. Write plain sentences.

claim.no_reminder: _⚠️ No reminder was set. Please ask me again._
claim.no_note: _⚠️ Nothing was saved. Please ask me again._

review.empty: "No lesson is open, and {watched} {watched|is|are} being watched. /reflect run looks for new ones."
review.hint: "Answer `ok`, `edit: …`, `skip`, `reject` or `stop`."
review.closed: "Review done: {applied} applied, {skipped} skipped, {rejected} rejected. {open} open, {watched} watched."
ask.reason: Why? Your words keep it from coming back. Type `skip` to give no reason.
ask.condition: When does the new one hold, and when the old? Your words are added to the new rule.
ask.wording: Type the new wording.
ask.lapsed: "I took that for talk, not for your answer. The lesson is still open: /reflect"
ask.check: "What should each reply be checked for? Tap, or type a check such as `avoid mile yard` or `max-words 20`."
ask.end_date: When should it end? Tap, or type a date such as 2027-03-01.
answer.unchanged: Nothing changed.
answer.decided: Item {number} is decided already.
answer.changed: That lesson has changed since you saw it. Here it is now.
answer.drafting: Drafting it. I'll show you the result.
unclear.no_item: There is no item {number}; the digest has {count}. Nothing changed. Which did you mean?
unclear.twice: You gave two answers for item {number}. Nothing changed. Which holds?
unclear.which: Which item? Add its number, as in `approve 1`.
unclear.which_card: Which one? Tap its button, or reply to its card. Nothing changed.
unclear.no_digest: "There is no digest in this chat, so no lesson was decided. To see the open ones: /reflect"
unclear.settled: Everything in that digest is decided already.
unclear.none_recommended: "None of these can be approved in bulk: each failed a test, goes against a rule or removes something. Give its number, as in `approve 1`."
unclear.one_at_a_time: This card is one lesson. What should happen to it?
unclear.file: I can't use “{file}”. Which note did you mean? Name it like `notes/house.md`.
unclear.not_editable: This change can only be approved or rejected as it stands.
unclear.no_patch: There is nothing to redraft in this lesson. Should it be approved or rejected?
unclear.no_conflict: This lesson conflicts with nothing. Should it be approved or rejected?
unclear.not_yours: This was learned in another chat, so it can't be for you alone. Should it be approved or rejected?
confirm.title: "Is this what you mean? Tap to answer."
confirm.approve: "Approve {number}: {text}"
confirm.reject: "Reject {number}: {text}"
confirm.refine: "Approve {number} as: {text}"
confirm.to_project: "Make {number} a rule: {text}"
confirm.to_memory: "Keep {number} as a memory: {text}"
confirm.to_skill: "Draft {number} as a skill: {text}"
confirm.leave: Leave it for later.
confirm.everywhere: "Approve {number} for every chat: {text}"

receipt.promoted: ✅ Now in {file}
receipt.refined: ✅ Now in {file}
receipt.relocated: ✅ Moved to {file}
receipt.demoted: ⬇️ Moved down to {file}
receipt.to_log: ⬇️ Out of the prompt, and only watched now
receipt.in_place: ✅ Approved; it was in the file already
receipt.removed: 🗑 Removed from {file}
receipt.retired: 🗑 Retired
receipt.rejected: ❌ Rejected
receipt.skipped: ⏭ Skipped
receipt.pinned: 📌 Pinned
receipt.unpinned: Unpinned
receipt.widened: ✅ Now holds in every chat
receipt.restored: ✅ Restored
receipt.undone: ↩️ Undone
receipt.undone_out: "↩️ Undone: out of {file}"
receipt.undone_back: "↩️ Undone: back in {file}"
receipt.undone_pin: "↩️ Undone: no longer pinned"
receipt.undone_unpin: "↩️ Undone: pinned again"
receipt.undone_open: "↩️ Undone: no longer rejected"
receipt.undone_widening: "↩️ Undone: it holds only where it did before"
receipt.rival_waits: The earlier proposal still waits for your answer.
receipt.back: "Back again: {text}"
receipt.saved: 📝 Saved
receipt.saved_shared: 📝 Saved in “{name}”, which is shared
receipt.saved_in: 📝 Saved in {name}
receipt.removed_from: 🗑 Removed from {name}
receipt.removed_note: 🗑 Removed
receipt.replaces: Replaces
receipt.undone_save: "↩️ Undone: no longer saved"
receipt.undone_removal: "↩️ Undone: saved again"
receipt.regrouped: A group's advice followed it to its new id
receipt.text: "> {text}"
receipt.own_words: "Your words: {text}"
receipt.refused: "Nothing changed: {why}"
receipt.problem: "⚠️ But one step failed: {why}"
receipt.commit: Commit {sha}
receipt.held: It takes effect after a restart, such as `docker compose restart`.
receipt.uncommitted: "{file} is left for you to commit."
receipt.for_owner: ✅ Now in force, for you
receipt.everywhere: ✅ Now in force, in every chat
receipt.unchecked: Replies are no longer checked for this
receipt.ended: ⏳ This has reached its end date, and no longer holds
refused.decided: that lesson is decided already
refused.not_owner: only my owner can decide that
refused.changed: that lesson has changed since you saw it; look at it again in a review
refused.misfit: "the file has changed under this proposal; redraft or reject it"
refused.widen: only a rule, advice or a preference that holds in one chat can be widened
refused.restore: only a retired lesson can be restored; a rejection is reversed by undo
refused.no_decision: there is no decision {id}; the history lists them
refused.undone: that is undone already
refused.moved_since: a later decision moved that lesson; undo that one first
refused.enforce: only a rule, advice or a preference that is open or in force can have a check
refused.test: only a rule, advice or a preference that is open or in force can be tested
refused.not_in_force: that lesson is no line in force; reject it in a review, or undo its decision
refused.date: that is no date after today; write it like 2027-03-01
refused.tool: "I have no tool called {name}; give its exact name, such as `reminder_set` or `memory_remember`"

history.none: Nothing has been decided yet.
history.entry: "**Decision {id}** · {when} · {what}"
history.note: "Note: {note}"
history.reworded: "proposed as: {from}"
history.undone: Undone since.
history.revert: "To revert: {command}"
history.nothing_to_undo: There is no decision to undo.
why.title: "In force: {count} {count|lesson|lessons}, and {own} other {own|line|lines} in project.md."
why.lesson: |
  **#{id}** {text}
  {source} Approved {date}.
why.quote: "{who}, {date}: “{quote}”"
why.record: "Since then: kept {kept}, broken {broken}; {put_right} put right before sending; last occasion {date}."
why.no_occasion: It has had no occasion yet.
why.put_right: "🔧 My first draft broke “{text}”. It was put right before you saw it."
why.broken: "⚠️ That reply broke “{text}”."
todos.none: No open todos.
todos.item: "**{id}** · {title}"
todos.due: due {day}
todos.overdue: ⚠️ was due {day}
todos.added: ☑️ To do
todos.changed: ✏️ Todo
todos.done: ✅ Done
todos.reopened: ↩️ Open again
todos.source: "· lesson {id}: {text}"
todos.recurring: "“{topic}” came up {count} times in {days} days; look for the common cause"
todos.closed: Todo {id} is closed.
todos.unknown: There is no open todo {id}.
lessons.none: No lessons here yet. Correct me when I'm wrong, and they will come.
lessons.line: "**#{id}** ({about}) {text}"
lessons.older: "{count} older: add --all"
lessons.legend: "L1 rules · L2 advice · L3 only logged"
listed.rule: rule
listed.advice: advice
listed.preference: preference
listed.fact: fact
listed.procedure: procedure
listed.removal: removal
listed.check: check
listed.watch: watch
listed.open: open
listed.applied: applied
listed.rejected: rejected
listed.retired: retired
listed.error: error
listed.by_hand: changed by hand
listed.everywhere: every chat
listed.for_owner: for you
listed.until: until {date}
lessons.several: "“{text}” matches {count} lessons. Give more of the text, or an id with its #, in quotes at a shell:"
lessons.no_match: "“{text}” matches no lesson. There {count|is|are} {count} to choose from."
lessons.no_further: Lesson {id} can go no further. The layers are the log, advice and rules; facts, preferences and skills are in none.
lessons.overdue: conversation since {since} has not been reflected on
lessons.stats: |
  Layer 1, rules: {rules} of {max_rules}
  Layer 2, advice: {advice} of {max_advice}
  Layer 3, the log: {log}
  By status: {statuses}
  By tag: {tags}

outcome.proposed: done
outcome.nothing_to_learn: nothing to learn
outcome.over_budget: out of tokens, the rest waits
outcome.failed: "failed: {why}"
status.run: |
  **{to}** · {outcome}
  Since {from}: {turns} read, {tested} tested, {proposed} proposed, {kept} kept, {broken} broken · {tokens} tokens
status.no_run: No reflection has run yet.
status.last_run: "Last reflection: {when}, {outcome}"
status.next_run: "Next reflection: {when} ({zone})"
status.up: "**Examen {version}**, up since {since}"
status.poll: Telegram answered {seconds} s ago
status.model: "Model: {name}"
status.trouble: "⚠️ Its last call failed: {why}"
status.tokens: "Tokens today: chat {chat}, learning {learning}"
status.lessons: "Lessons: {applied} in force, {open} open"
status.access: "Access: {policy}"
status.permits: "Always allowed: {names}"
status.server: "MCP {name}: {count} {count|tool|tools}"
status.server_down: "⚠️ MCP {name}: {why}"
status.held: "Waiting for a restart:"

report.caption: "The last 12 weeks at most. Turns: {turns}. Corrections: {corrections}, repeated: {repeated}. Lessons kept: {kept}, broken: {broken}."
chart.title: Learning, week by week
chart.months: Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec
chart.corrections_rate: Corrections per 100 turns
chart.corrections_count: Corrections
chart.lessons: Lessons put to use
chart.tokens: Tokens
chart.all: all
chart.repeated: repeated
chart.kept: kept
chart.broken: broken
chart.chat: chat
chart.learning: learning
chart.few_turns: "a/b is a in b turns: too few turns for a rate"
chart.no_occasion: A dash is a week in which no lesson had an occasion
chart.empty: No conversations yet
