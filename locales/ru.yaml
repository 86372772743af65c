# Russian. {count|one|few|many} picks the form for 1, for 2 and for 5.
# A digest begins "Daily reflection" in every language, and the answers that code reads stay English.

start.owner: |
  Здравствуйте. Я ваш помощник, а вы мой владелец.

  Если я ошибусь, просто скажите. Я спрошу, запомнить ли поправку, и одного нажатия хватит, чтобы она действовала.

  Список команд: /help.
start.guest: "Здравствуйте. Спрашивайте о чём угодно. Список команд: /help"
start.stranger: "Это личный ассистент. Если вы знакомы с владельцем, сообщите ему свой id: {id}."
start.unpaired: "У меня ещё нет владельца. Если это вы, откройте ссылку из журнала Examen."
help: |
  Говорите со мной как с человеком и поправляйте, когда я ошибаюсь.

  {commands}
menu.new: начать новый разговор
menu.stop: остановить ответ
menu.retry: ответить на последнее сообщение заново
menu.done: сохранить важное
menu.private: разговор, на котором я не учусь
menu.forget: стереть сообщение (ответом на него)
menu.reminders: список и отмена напоминаний
menu.files: сохранённые файлы, с удалением
menu.memory: что я о вас знаю
menu.skills: список навыков
menu.model: показать или сменить модель
menu.timezone: показать или сменить часовой пояс
menu.usage: токены и расходы
menu.share: в группе — открыть ей заметку
menu.unshare: закрыть общую заметку
menu.help: этот список
menu.reflect: разобрать открытые уроки; ещё run, dry-run, status
menu.lessons: что уже усвоено
menu.why: какие уроки повлияли на ответ
menu.history: прошлые решения
menu.undo: отменить последнее решение
menu.todos: открытые дела
menu.report: график обучения
menu.status: состояние и токены
menu.reload: перечитать настройки
menu.pause: не отвечать в других чатах
menu.resume: снова отвечать в них
menu.allow: открыть доступ человеку или группе по id
menu.deny: закрыть доступ
menu.policy: кому можно мне писать

command.owner_only: Это может только владелец, в личном чате со мной.
command.running: Это уже выполняется.
usage.reflect: "Разбор уроков: /reflect. Ещё есть /reflect run, /reflect dry-run и /reflect status."
usage.lessons: |
  Отправьте /lessons или добавьте к команде:
  list, stats или check
  read 10 --layer 2 --tag format
  remove, test, widen, pin, unpin, promote или demote и номер либо часть текста
  enforce 7 max-words 20 или enforce 7 off
  restore и номер
  log technical "что пошло не так" "что делать"
  Метки: correction, preference, workflow, technical, format
usage.why: Отправьте /why ответом на моё сообщение или с id урока из /lessons.
usage.history: Отправьте /history или /history 12, чтобы увидеть одно решение целиком.
usage.undo: "/undo отменяет ваше последнее решение. Для другого ответьте так на его квитанцию или добавьте id из /history."
usage.todos: Отправьте /todos или /todos done 3.
usage.timezone: Не знаю такого пояса. Просто напишите мне, где вы, или укажите его так — /timezone Europe/Moscow или /timezone UTC+3.
usage.share: Отправьте в группе /share и название заметки, например /share shopping. Читать и менять её смогут оба чата.
usage.unshare: Отправьте /unshare с названием общей заметки. Их список покажет /share.
usage.allow: Отправьте /allow с числовым id. Человек узнает свой, написав мне /start; для группы отправьте /allow в ней.
usage.deny: "Отправьте /deny с числовым id или ответом на сообщение этого человека. Просто /deny в группе закрывает доступ всей группе."
usage.policy: Отправьте /policy owner_only, /policy allowlist или /policy open.
usage.forget: Отправьте /forget ответом на своё сообщение.
list.more: … и ещё {count}

new.done: Новый разговор.
new.private: Новый разговор, тоже приватный.
stop.done: Остановлено.
stop.idle: Останавливать нечего.
retry.nothing: Нет вашего сообщения, на которое можно ответить заново.
private.on: 🔒 Приватный режим. Это новый разговор, и я на нём не учусь. Чтобы выйти, снова отправьте /private.
private.off: Приватный режим выключен. Это новый разговор.
private.one: 🔒 Это сообщение не попадёт в рефлексию.
private.not_yours: Отправьте /private ответом на своё сообщение или отдельно.
forget.done: |
  Забыто: сообщение, мой ответ и их копии в поисковом индексе, записях, журналах и цитатах.
  Сохранённые заметки, напоминания и одобренные уроки остаются. В прежних резервных копиях оно ещё есть; в ежедневных — пока их не сменят новые.
forget.waiting: Сообщение стёрто, но мою базу данных читает другая программа и удерживает старую копию. Подтвержу, когда она закончит.
forget.partly: "⚠️ Сообщение стёрто везде, кроме файлов, которые не удалось переписать. Владельцу нужно проверить их вручную: {files}"
check.avoid: "Проверяю каждый ответ на слова: {value}"
check.avoid-opening: "Ответ не должен начинаться с: {value}"
check.includes: "В каждом ответе должно быть: {value}"
check.no-emoji: "Из каждого ответа убираю эмодзи."
check.no-exclamation: "Из каждого ответа убираю восклицательные знаки."
check.lowercase: "Каждый ответ пишу строчными буквами."
check.no-format: "В каждом ответе проверяю и убираю: {value}"
check.use-format: "Если в ответе больше двух предложений, в нём должны быть: {value}."
check.starts-with: "Каждый ответ начинается так: {value}"
check.ends-with: "Каждый ответ заканчивается так: {value}"
check.max-characters: "В каждом ответе не больше {value} {value|символа|символов|символов}."
check.max-words: "В каждом ответе не больше {value} {value|слова|слов|слов}."
check.max-sentences: "В каждом ответе не больше {value} {value|предложения|предложений|предложений}."
check.max-paragraphs: "В каждом ответе не больше {value} {value|абзаца|абзацев|абзацев}."
check.max-items: "В каждом ответе не больше {value} {value|пункта|пунктов|пунктов}."
check.min-words: "В каждом ответе не меньше {value} {value|слова|слов|слов}."
check.no-closing-question: "Ответ не должен заканчиваться вопросом."
check.language: "Проверяю, что каждый ответ написан на {value}."
check.confirm: "Жду вашего ✅, прежде чем вызвать {value}."
check.second-look: "Перечитываю каждый ответ перед отправкой: это ещё один запрос к модели."
check.format.lists: "списки"
check.format.tables: "таблицы"
check.format.headings: "заголовки"
check.format.emphasis: "жирный шрифт или курсив"
check.language.ar: "арабском"
check.language.de: "немецком"
check.language.en: "английском"
check.language.es: "испанском"
check.language.fr: "французском"
check.language.hi: "хинди"
check.language.it: "итальянском"
check.language.ja: "японском"
check.language.ko: "корейском"
check.language.nl: "нидерландском"
check.language.pt: "португальском"
check.language.ru: "русском"
check.language.sv: "шведском"
check.language.tr: "турецком"
check.language.vi: "вьетнамском"
check.language.zh: "китайском"
check_syntax.no_name: "назовите проверку, одну из этих: {names}"
check_syntax.unknown: "проверки `{name}` нет; выберите одну из этих: {names}"
check_syntax.invisible: "в проверке есть невидимый символ; наберите её заново, а не вставляйте"
check_syntax.open_quote: "кавычка не закрыта; добавьте закрывающую"
check_syntax.alone: "после `{name}` ничего писать не нужно"
check_syntax.no_text: "для `{name}` нужны слова, например `{name} привет`"
check_syntax.long_text: "сократите текст для `{name}` до {max} символов"
check_syntax.phrases: "укажите для `{name}` от 1 до {max} слов, например `{name} привет`"
check_syntax.formats: "после `{name}` напишите lists, tables, headings или emphasis"
check_syntax.one_format: "для `{name}` нужен один формат, например `{name} lists`"
check_syntax.number: "для `{name}` нужно одно число от 1 до {max}, например `{name} 20`"
check_syntax.language: "`language` знает {codes}; для другого языка возьмите `second-look`"
check_syntax.tool: "для `confirm` нужно имя одного инструмента, например `confirm reminder_cancel`"

reminders.none: Здесь нет напоминаний. Попросите, и я поставлю.
reminders.item: |
  **{id}** · {text}
  {when}
reminders.task: "🤖 задача, {when}"
reminders.paused: "⏸ на паузе · {when}"
reminders.started: |
  ▶️ {text}
  {when}
date.today: сегодня
date.tomorrow: завтра
date.moment: "{day} в {time}"
date.weekdays: пн вт ср чт пт сб вс
date.months: янв фев мар апр мая июн июл авг сен окт ноя дек
repeat.minute: каждую минуту
repeat.minutes: раз в {count} {count|минуту|минуты|минут}
repeat.hour: каждый час
repeat.hours: раз в {count} {count|час|часа|часов}
repeat.day: каждый день
repeat.days: раз в {count} {count|день|дня|дней}
repeat.week: каждую неделю
repeat.weeks: раз в {count} {count|неделю|недели|недель}
repeat.month: каждый месяц
repeat.months: раз в {count} {count|месяц|месяца|месяцев}
repeat.year: каждый год
repeat.years: раз в {count} {count|год|года|лет}
repeat.weekdays: "{days}"
repeat.monthly: "{day}-го числа каждого месяца"
repeat.yearly: каждый год {day} {month}
repeat.at: "{days} в {times}"
repeat.until: "{repeats}, последний день — {day}"
repeat.next: "{repeats}; далее {next}"
reminders.cancelled: "Отменено: {text}"
reminders.set: ⏰ Поставлено
reminders.dropped: 🔕 Отменено
reminders.snoozed: 💤 Напомню {when}.
task.paused_quietly: "⏸ Задача «{text}» приостановлена: она раз за разом не выполняется."
task.paused: |
  ⏸ Задача «{text}» на паузе, потому что не выполнилась: {why}
delivery.reminder_refused: |
  ⚠️ Telegram не принял напоминание ({place}): {why}
  > {text}
delivery.reply_refused: "⚠️ Telegram не принимает мои ответы ({place}): {why}"
timezone.is: "Ваш часовой пояс — {zone}, сейчас там {time}. Сменить: /timezone Tokyo"
timezone.changed: 🕰 Теперь ваш часовой пояс — {zone}, сейчас там {time}.
timezone.moved: "{count} {count|повторяющееся напоминание сохраняет|повторяющихся напоминания сохраняют|повторяющихся напоминаний сохраняют} своё время суток."
timezone.receipt: 🕰 Часовой пояс
model.choose: Сейчас работает **{name}**. Нажмите на другую, чтобы сменить.
model.only: Сейчас работает **{name}**, других сервер не называет. /model ИМЯ попробует модель по имени.
model.more: Есть ещё {count}; их найдёт /model с частью имени.
model.unknown: На сервере нет модели «{name}». Есть такие.
model.several: Под «{name}» подходит несколько моделей. Какая нужна?
model.changed: ✅ Теперь работает **{name}**.
model.offer_eval: Проверить, соблюдает ли она {count} {count|ваш урок|ваших урока|ваших уроков}? На каждый уйдёт несколько запросов.
model.eval: "**{name}** соблюдает уроки: {kept} из {count}."
model.breaks: "⚠️ Нарушает #{id}: {text}"
model.untested: "Уроков без записанной ошибки для проверки: {count}."
spent.today: "**Сегодня**"
spent.month: "**В этом месяце**"
spent.chat: "Разговоры: {tokens} ток."
spent.learning: "Обучение: {tokens} ток."
spent.cached: "{tokens} из кэша"
spent.at_least: не меньше {money}
spent.guests: На другие чаты сегодня ушло {tokens} ток.
spent.no_price: Чтобы видеть деньги для {names}, добавьте `prices` в examen.yaml.
memory.none: Пока я ничего о вас не знаю. Скажите, что запомнить.
memory.no_match: С такими словами ничего нет.
memory.preferences: "**Ваши предпочтения**"
memory.topic: "**{name}**"
memory.shared_topic: "**{name}** · общая с группой"
memory.entry: "{number} · {text}"
memory.more: Это не всё. Запись найдёт /memory со словом.
skills.none: Навыков пока нет. Покажите, как делать задачу, и я предложу навык.
skills.item: "**{name}**: {about}"
skills.bare: "**{name}**"
skills.problem: ⚠️ {why}
skills.more: … и ещё {count}. Их найдёт /skills со словом.
share.list: "Общие: {names}"
share.done: ✅ Заметка «{name}» теперь общая. Все здесь могут читать и менять её до /unshare {name}.
share.ended: Заметка «{name}» больше не общая.
share.unknown: Заметки «{name}» нет. Начните её в нашем личном чате; названия там покажет /memory.
share.near: "Заметки «{name}» нет. Может быть: {names}?"
share.default_note: В эту заметку попадают все новые факты без темы, поэтому я её не открываю. Заведите список с отдельным названием.
note_card.save: Сохранить в **{name}**?
note_card.remove: Удалить из **{name}**?
note_card.about: "Описание: {text}"
note_card.declined: ❌ Оставлено как было
note_card.own_notes: заметки
reminders.late: ⏰ (с опозданием)
wrap_up.lessons: "Проверяю {count} {count|новый урок|новых урока|новых уроков}. Что пройдёт проверку, пойдёт на одобрение."
wrap_up.nothing: Сохранять было нечего.

turn.failed: |
  Не удалось ответить: {why}
  Ваше сообщение сохранено. Повторить: /retry
turn.failed_quietly: "Извините, сейчас не удалось ответить. Повторить: /retry"
turn.wrap_up_failed: "Не удалось подвести итоги. Повторить: /done"
turn.failed_elsewhere: "⚠️ Не удалось ответить в другом чате: {why}"
turn.fallback: "⚠️ Отвечает запасная модель: {why}"
turn.stuck: Я зациклился на инструментах и остановился. Спросите иначе или по частям.
turn.no_images: Эта модель не видит изображений. Опишите словами или выберите другую модель.
turn.picture_too_large: Изображение слишком большое для модели. Отправьте его как фото (Telegram его уменьшит) или по частям.
turn.declined: Провайдер модели отказался отвечать, или ответ остановил его фильтр. Я не буду учитывать это сообщение, попробуйте сказать иначе. Если отклоняются и безобидные сообщения, начните заново с /new.
turn.silent: Готово, добавить нечего.
turn.over_budget: На сегодня лимит исчерпан. Попробуйте завтра.
turn.throttled: Слишком много сразу. На остальное отвечу в течение минуты.
turn.cut_off: _(Ответ не поместился. Чтобы продолжить, напишите «дальше».)_
media.unread: "Не могу прочитать {name}: {why}"
media.kept_unread: "Файл {name} сохранён, но прочитать его не получилось: {why}"
media.kept_as_text: "В этом файле есть пароль или ключ, поэтому сохранён только его текст без них, как {name}. Оригинал остаётся в Telegram, оттуда я могу его прислать."
media.no_room: "Для {name} нет места, поэтому читаю его только сейчас. Освободить место: /files large"
media.unread_pages: "В {name} не удалось прочитать страницы: {pages}."
media.unseen_pages: "Эти страницы {name} — сканы, а эта модель не видит изображений: {pages}."
media.too_many: За раз я смотрю не больше {count} изображений. Чтобы спросить о другом, ответьте на него.
files.none: Здесь пока нет файлов. Пришлите, и я сохраню.
files.title: "**{count} {count|файл|файла|файлов}** · {used} из {quota}"
files.item: "{number} · {name} · {day} · {size}"
files.more: … и ещё {count}. Их найдёт /files с частью имени, а самые большие покажет /files large.
files.deleted: 🗑 Файл {name} удалён. В прежних резервных копиях он остаётся.
files.kb: "{count} КБ"
files.mb: "{count} МБ"
media.kind: я читаю фото, документы, голосовые, кружки и аудиофайлы, а такое не умею.
media.voice: голосовое
media.too_large: Telegram отдаёт ботам файлы только до 20 МБ. Пришлите файл поменьше.
media.no_transcription: для голосовых нужно задать EXAMEN_TRANSCRIPTION_MODEL. Пожалуйста, напишите текстом.
media.picture: нужен JPEG, PNG, GIF или WebP до 3,7 МБ. Отправьте как фото.
permit.tool: Можно запустить **{tool}**?
permit.address: |
  Можно открыть? Этот адрес составлен мной после чтения страницы или файла: проверьте, что в нём нет ничего личного.
  {address}
permit.asker: "Просьба из другого чата: {who}."
permit.allowed: ✅ Разрешено
permit.not_run: ❌ Не выполнено
permit.yes_words: yes ok да ок можно давай
permit.granted: ✅ Про {name} больше не спрашиваю.
permit.revoked: ↩️ Про {name} снова буду спрашивать.
document.binary: я не знаю этот формат. Пришлите текст, PDF, Word, Excel, PowerPoint или OpenDocument.
document.damaged: файл повреждён. Сохраните его заново или вставьте текст.
document.locked: файл защищён паролем. Пришлите копию без пароля.
document.old_format: это старый формат Office. Сохраните файл как .docx, .xlsx, .pptx или PDF.
document.no_text: в файле нет текста. Если он состоит из картинок, отправьте их как фото.
document.too_large: в файле больше 20 МБ текста. Пришлите его часть.
document.too_complex: на чтение уходит слишком много времени или памяти. Пришлите часть файла.
document.no_reader: не запустилась программа чтения. Examen нужно перезапустить.
job.failed: "Не получилось: {why}"
job.upkeep_failed: "⚠️ Ночное обслуживание прервано: {why}"
outage.disk_full: ⚠️ Диск заполнен, и я не могу отвечать. Освободите место, и я отвечу на ждущие сообщения.
outage.disk_error: ⚠️ Диск заполнен или неисправен, и я не могу отвечать. Проверьте свободное место, и я отвечу на ждущие сообщения.
outage.read_only: ⚠️ Не могу писать в базу данных, поэтому не отвечаю. Верните право записи в папку `data`.
outage.locked: ⚠️ Базу данных держит другая программа, и я не могу отвечать. Закройте её, и я отвечу на ждущие сообщения.
outage.damaged: ⚠️ База данных повреждена, и я могу не отвечать. Остановите меня и верните резервную копию командой `examen restore FILE`.
reload.failed: "Действуют прежние настройки: {why}"
reload.done: Настройки перечитаны.
reload.partly: Настройки перечитаны. Изменения для Telegram, веб-инструментов и серверов MCP вступят в силу после перезапуска.

pause.on: ⏸ Пауза. Сообщения из других чатов ждут /resume.
pause.off: ▶️ Снова отвечаю.
access.allowed: Доступ для {id} открыт.
access.this_group: этой группы
access.denied: Доступ для {id} закрыт.
access.owner: Это вы, а вам я отвечаю всегда.
access.policy: |
  Режим: {policy}
  Доступ открыт: {allowed}
  Доступ закрыт: {denied}

button.undo: ↩️ Отменить
button.yes: ✅ Да
button.no: ❌ Нет
button.once: ✅ Один раз
button.always: ✅ Всегда
button.always_site: ✅ Всегда для сайта
button.snooze_short: 💤 15 мин
button.snooze_hour: 💤 1 час
button.snooze_day: 💤 1 день
button.done: ✅ Готово
button.stop_task: ⏹ Остановить задачу
button.start_again: ▶️ Запустить снова
button.more: Дальше
button.approve: ✅ Одобрить
button.reject: ❌ Отклонить
button.keep_new: ✅ Новое
button.keep_old: ❌ Старое
button.keep_both: ⚖️ Оба
button.redraft: 🔄 Переписать
button.edit: ✏️ Изменить
button.skip: ⏭ Пропустить
button.stop: ⏹ Стоп
button.for_me: ✅ Для меня
button.everywhere: ✅ Везде
button.just_once: ❌ Только сейчас
button.details: 🔍
button.remove: ✅ Убрать
button.keep_it: ❌ Оставить
button.check: ☑️ Проверка
button.no_check: Без проверки
button.end_date: 📅 Срок
button.end_tomorrow: Завтра
button.end_week: Через неделю
button.end_month: Через месяц
button.end_never: Никогда
button.test: 🧪 Испытать
button.item_approve: "✅ {number}"
button.item_everywhere: "✅ {number} везде"
button.item_remove: "✅ {number} убрать"
button.item_reject: "❌ {number}"
button.item_new: "✅ {number} новое"
button.item_old: "❌ {number} старое"
button.item_both: "⚖️ {number} оба"
button.item_details: "🔍 {number}"
tap.spent: Это уже решено.
tap.not_yours: Эта кнопка не для вас.

progress.reading: ⏳ Читаю {count} {count|реплику|реплики|реплик}…
progress.testing: ⏳ Проверяю урок {nth} из {total}…
progress.step: ⏳ {doing}… (шаг {count})
progress.web_fetch: Читаю страницу
progress.web_search: Ищу в интернете
progress.file_read: Читаю файл
progress.run_command: Выполняю код
progress.looking_up: Смотрю записи
progress.working: Работаю
progress.remote: Использую {tool}
run.failed: |
  ⚠️ Рефлексия не удалась: {why}
  Ничего не потеряно: следующая прочитает те же разговоры.
run.declined: Провайдер модели отказался читать часть переписки, и я её пропустил.
run.over_budget: Токены на обучение на сегодня кончились; остальное подождёт.
run.todos: "Новых дел: {count}. /todos"
run.malformed: ⚠️ В memories/self/learnings.md ошибка в строке {line}. Ожидающей записи нужна строка «Proposed rule:».
run.refused_entry: "⚠️ memories/self/learnings.md, строка {line}: {why}"
run.line_gone: "✏️ Строки «{text}» больше нет в {file}, поэтому урок снят. Если вы её переписали, теперь она ваша. Если она пропала случайно: /lessons restore {id}"
run.other_audience: "⚠️ {file}, строка {line}: совет из урока {id} теперь стоит под заголовком другого чата и действует там."
run.wording_kept: "{why}. Ваш текст остался там как «Earlier wording»."
run.fixed_wording: это изменение можно только принять или отклонить как есть
run.marker_set: пометка ничего не решает, поэтому урок {id} всё ещё открыт. Решите его через /reflect.
run.rejected_entry: вы отклонили это как урок {id}. Отмените отказ в /history или удалите запись.
run.dry: "**Пробный запуск**, ничего не изменилось. Прочитано: {turns} {turns|реплика|реплики|реплик}. Токенов: {tokens}. Было бы предложений: {proposed}."
run.harm: "⚠️ Правило «{text}» при испытании ухудшило другие ответы: {broke} из {controls}. Оно остаётся в силе. Убрать: /lessons remove #{id}"
move.kept: "Совет пригодился, случаев: {count}. Если одобрить, он станет постоянным правилом; совет гостя или группы будет действовать во всех чатах."
move.unused: "Не пригодилось, дней с разговорами: {count}. Если одобрить, уберу отсюда и опущу на ступень. Если отклонить, останется насовсем."
move.full: Список полон, а это нужно реже всего. Если одобрить, уберу отсюда и опущу на ступень. Если отклонить, останется насовсем.
move.removals: "К удалению: {reasons}. Вернуть можно через /lessons restore."
move.repeats: "#{id} повторяет #{other}"
move.expired: "#{id} устарел"

digest.title: "**Daily reflection** · {count} {count|предложение|предложения|предложений}"
digest.idle: "**Daily reflection** · новых разговоров нет, предложить нечего."
digest.nothing: "**Daily reflection** · прочитал {count} {count|реплику|реплики|реплик}, предложить нечего."
digest.waiting: "Ещё {count} {count|урок ждёт|урока ждут|уроков ждут}: /reflect"
digest.playbook: Вы отклонили большинство недавних предложений. Возможно, стоит поправить инструкцию в skills/self-reflection/SKILL.md.
digest.hint: Нажмите кнопку или напишите `approve all`, `approve {number}`, `reject {number} because …` или `refine {number} to …`
digest.conflict_hint: "При противоречии: `keep new {number}`, `keep old {number}` или `keep both {number}`"
digest.tally: "Всё решено: применено {applied}, отклонено {rejected}."

# Each audience follows «для».
audience.all: всех чатов
audience.owner: вашего чата
audience.guest: чата с {name}
audience.group: группы {id}
speaker.owner: Вы
speaker.assistant: Мой ответ
severity.high: высокая важность
severity.medium: средняя важность
severity.low: низкая важность
card.title: "**{topic}** · урок {id}"
card.rule: Правило для {audience}
card.advice: Совет для {audience}
card.preference: Предпочтение для {audience}
card.file: "Для {audience}, место: {place}"
card.relocation: "Переносится из моих инструкций, новое место: {place}"
card.replaces: "Заменяет: {text}"
card.removes: "Удаляет: {text}"
card.leaves: "На его месте останется: {text}"
card.conflict: "⚠️ Есть противоречие: {text}"
card.conflict_proposed: "⚠️ Противоречит прежнему предложению: {text}"
card.conflict_wider: Если оставить только новое, эта строка исчезнет из всех чатов.
card.regression: 🔁 Это правило было нарушено уже после одобрения.
card.said: "{who}: «{quote}»"
card.by_hand: Вы написали это сами.
card.imported: Перенесено от вашего прежнего ассистента ({file}).
card.unquoted: Моя формулировка, цитаты за ней нет.
card.miss: "Что пошло не так: {text}"
card.seen_once: Замечено один раз, {date}
card.seen: Замечено {count} {count|раз|раза|раз} в {conversations} {conversations|разговоре|разговорах|разговорах}, с {first} по {last}
card.deferred: Отложено {count} {count|раз|раза|раз}
card.stale: давний
card.untested: Эта формулировка не проверена.
card.misfit: "⚠️ Сейчас применить нельзя: {why}"
card.error: "⚠️ Прошлая попытка не удалась: {why}"
card.ask_keep: Запомнить?
card.ask_change: Внести это изменение?
card.ask_conflict: Это противоречит другому правилу. Какое оставить?
card.ask_firmer: Ваше правило было нарушено. Сделать его строже?
card.ask_removal: Убрать это правило?
card.check_ends: Ответы больше не будут на это проверяться.
card.removal: Если одобрить, уберу его из правил для {audience}.
card.regression_of: "Ошибка повторилась: урок {id} не сработал"
card.example: |
  _Не так:_ {bad}
  _А так:_ {good}
card.until: Перестанет действовать {date}

test.fit: Соответствие {percent}%
test.unjudged: Судья дал {count} {count|негодный ответ, он засчитан|негодных ответа, они засчитаны|негодных ответов, они засчитаны} как ничья.
test.skipped: "{count} {count|запись|записи|записей} не удалось воспроизвести."
test.narrowed: "До уточнения: {text}"
test.example: |
  _До:_ {before}
  _После:_ {after}
test.gate: "Не проходит критерий «{gate}»: {reason}"
test.reasoning: Ход рассуждений записан в memories/self/reflections/, в файле за день испытания.
test.fixes_all: "Проверено на том самом вопросе: ошибка исправлена."
test.fixes_some: "Проверено на тех самых вопросах: исправлено {fixed} из {cases}."
test.fixes_none: "Проверено на том самом вопросе: ошибка осталась."
test.harmless: "Другим ответам не повредило, проверено: {controls}."
test.harmful_to_all: "Все другие ответы стали хуже, проверено: {controls}."
test.harmful: "Другие ответы стали хуже: {broke} из {controls}."
doubt.untested: Составить испытание не удалось.
doubt.poor_fit: Часто неясно, когда это применять.
doubt.reusable: Вряд ли это понадобится снова.
doubt.non_trivial: Похоже, это ясно и без правила.
doubt.specific: Похоже, это слишком расплывчато.
doubt.verified: Возможно, сказано было не это.
doubt.duplicate: "Похоже, такое правило уже есть: {text}"
gate.reusable: пригодится снова
gate.non_trivial: не очевидно
gate.specific: конкретно
gate.verified: подтверждено
gate.duplicate: не повтор

place.skill: навык «{name}»
place.topic: заметки «{name}»
place.notes: заметки

decided.for_owner: ✅ Действует для вас
decided.everywhere: ✅ Действует во всех чатах
decided.approved: ✅ Одобрено
decided.removed: 🗑 Убрано
decided.rejected: ❌ Не сохранено
decided.retired: Больше не действует

left.title: "Осталось на ваше решение:"
left.removes: "• {number} кое-что убирает. Если так и нужно: `approve {number}`"
left.conflict: "• {number} противоречит другому правилу: `keep new {number}` или `keep old {number}`"
left.doubted: "• {number} не прошло испытание. Всё равно оставить: `approve {number}`"

broken.despite_check: "⚠️ Эта модель не справляется с правилом «{text}». Нарушений даже после переписывания: {count}. Правило остаётся. Испытать другую модель: `examen eval --model NAME`."
broken.again: Правило нарушено снова, даже в строгой формулировке. Если одобрить, добавлю проверку.
broken.no_check: Пока это лишь строка в моих инструкциях. Если одобрить, добавлю проверку.

objection.ask: Что было не так? Нажмите кнопку или напишите своими словами.
objection.length: Слишком длинно
objection.length_said: Слишком длинно. Отвечай короче.
objection.wrong: Неверно
objection.wrong_said: Это неверно. Проверь и ответь ещё раз.
objection.tone: Много лишних слов
objection.tone_said: Слишком болтливо. Просто отвечай, без любезностей.
objection.format: Много разметки
objection.format_said: Слишком много форматирования. Пиши простыми предложениями.

claim.no_reminder: _⚠️ Напоминание не поставлено. Попросите ещё раз._
claim.no_note: _⚠️ Ничего не сохранено. Попросите ещё раз._

review.empty: "Открытых уроков нет, под наблюдением {watched}. Поискать новые: /reflect run"
review.hint: "Ответьте `ok`, `edit: …`, `skip`, `reject` или `stop`."
review.closed: "Разбор окончен: применено {applied}, пропущено {skipped}, отклонено {rejected}. Открыто {open}, под наблюдением {watched}."
ask.reason: Почему? Ваш ответ поможет не предлагать это снова. Чтобы не объяснять, напишите `skip`.
ask.condition: Когда действует новое правило, а когда старое? Ваши слова добавятся к новому.
ask.wording: Напишите новую формулировку.
ask.lapsed: "Я принял это за обычное сообщение, а не за ответ. Урок всё ещё открыт: /reflect"
ask.check: "На что проверять каждый ответ? Нажмите кнопку или напишите проверку, например `avoid миля` или `max-words 20`."
ask.end_date: Когда перестать? Нажмите кнопку или напишите дату, например 2027-03-01.
answer.unchanged: Ничего не изменилось.
answer.decided: Пункт {number} уже решён.
answer.changed: Урок изменился с тех пор, как вы его видели. Вот он сейчас.
answer.drafting: Готовлю черновик. Покажу, что получится.
unclear.no_item: Пункта {number} нет, в сводке их {count}. Ничего не изменилось. Какой вы имели в виду?
unclear.twice: На пункт {number} два ответа. Ничего не изменилось. Какой верный?
unclear.which: Какой пункт? Добавьте номер, например `approve 1`.
unclear.which_card: Какое из них? Нажмите его кнопку или ответьте на его карточку. Ничего не изменилось.
unclear.no_digest: "В этом чате нет сводки, поэтому решение не принято. Открытые уроки: /reflect"
unclear.settled: В этой сводке уже всё решено.
unclear.none_recommended: "Разом ничего не одобрить: каждое не прошло испытание, противоречит правилу или что-то убирает. Укажите номер, например `approve 1`."
unclear.one_at_a_time: На этой карточке один урок. Что с ним сделать?
unclear.file: «{file}» не подходит. Какую заметку вы имели в виду? Назовите её, например `notes/house.md`.
unclear.not_editable: Это изменение можно только одобрить или отклонить как есть.
unclear.no_patch: В этом уроке нечего переписывать. Одобрить его или отклонить?
unclear.no_conflict: Этот урок ничему не противоречит. Одобрить его или отклонить?
unclear.not_yours: Это усвоено в другом чате, поэтому не может быть только для вас. Одобрить или отклонить?
confirm.title: "Я правильно понял? Нажмите кнопку."
confirm.approve: "Одобрить {number}: {text}"
confirm.reject: "Отклонить {number}: {text}"
confirm.refine: "Одобрить {number} в таком виде: {text}"
confirm.to_project: "Сделать {number} правилом: {text}"
confirm.to_memory: "Сохранить {number} в память: {text}"
confirm.to_skill: "Оформить {number} как навык: {text}"
confirm.leave: Оставить на потом.
confirm.everywhere: "Одобрить {number} для всех чатов: {text}"

receipt.promoted: ✅ Теперь в {file}
receipt.refined: ✅ Теперь в {file}
receipt.relocated: ✅ Перенесено в {file}
receipt.demoted: ⬇️ Понижено в {file}
receipt.to_log: ⬇️ Убрано из промпта, теперь только под наблюдением
receipt.in_place: ✅ Одобрено; в файле это уже было
receipt.removed: 🗑 Удалено из {file}
receipt.retired: 🗑 Убрано в архив
receipt.rejected: ❌ Отклонено
receipt.skipped: ⏭ Пропущено
receipt.pinned: 📌 Закреплено
receipt.unpinned: Откреплено
receipt.widened: ✅ Теперь действует во всех чатах
receipt.restored: ✅ Восстановлено
receipt.undone: ↩️ Отменено
receipt.undone_out: "↩️ Отменено: убрано из {file}"
receipt.undone_back: "↩️ Отменено: снова в {file}"
receipt.undone_pin: "↩️ Отменено: больше не закреплён"
receipt.undone_unpin: "↩️ Отменено: снова закреплён"
receipt.undone_open: "↩️ Отменено: больше не отклонён"
receipt.undone_widening: "↩️ Отменено: действует только там, где и раньше"
receipt.rival_waits: Прежнее предложение всё ещё ждёт вашего ответа.
receipt.back: "Вернулось: {text}"
receipt.saved: 📝 Сохранено
receipt.saved_shared: 📝 Сохранено в общую заметку «{name}»
receipt.saved_in: 📝 Сохранено в «{name}»
receipt.removed_from: 🗑 Удалено из «{name}»
receipt.removed_note: 🗑 Удалено
receipt.replaces: Заменяет
receipt.undone_save: "↩️ Отменено: больше не сохранено"
receipt.undone_removal: "↩️ Отменено: снова сохранено"
receipt.regrouped: Советы группы перенесены на её новый id
receipt.text: "> {text}"
receipt.own_words: "Ваши слова: {text}"
receipt.refused: "Ничего не изменилось: {why}"
receipt.problem: "⚠️ Но один шаг не удался: {why}"
receipt.commit: Коммит {sha}
receipt.held: Вступит в силу после перезапуска, например `docker compose restart`.
receipt.uncommitted: Коммит {file} остаётся за вами.
receipt.for_owner: ✅ Теперь действует для вас
receipt.everywhere: ✅ Теперь действует во всех чатах
receipt.unchecked: Ответы больше на это не проверяются
receipt.ended: ⏳ Срок вышел, это больше не действует
refused.decided: по этому уроку уже есть решение
refused.not_owner: это может решить только мой владелец
refused.changed: урок изменился с тех пор, как вы его видели; посмотрите его в разборе ещё раз
refused.misfit: "файл изменился после этого предложения; переделайте его (redraft) или отклоните"
refused.widen: расширить можно только правило, совет или предпочтение, которые действуют в одном чате
refused.restore: восстановить можно только урок из архива; отказ отменяется через undo
refused.no_decision: решения {id} нет; список есть в истории
refused.undone: это уже отменено
refused.moved_since: урок перемещён более поздним решением; сначала отмените его
refused.enforce: проверка бывает только у правила, совета или предпочтения, открытых или действующих
refused.test: испытать можно только правило, совет или предпочтение, открытые или действующие
refused.not_in_force: этот урок сейчас не действует; отклоните его при разборе или отмените решение о нём
refused.date: это не дата в будущем; напишите, например, 2027-03-01
refused.tool: "у меня нет инструмента {name}; укажите точное имя, например `reminder_set` или `memory_remember`"

history.none: Решений пока не было.
history.entry: "**Решение {id}** · {when} · {what}"
history.note: "Примечание: {note}"
history.reworded: "предлагалось: {from}"
history.undone: Позже отменено.
history.revert: "Отменить: {command}"
history.nothing_to_undo: Отменять нечего.
why.title: "В силе: {count} {count|урок|урока|уроков} и ещё {own} {own|строка|строки|строк} в project.md."
why.lesson: |
  **#{id}** {text}
  {source} Одобрено {date}.
why.quote: "{who}, {date}: «{quote}»"
why.record: "С тех пор соблюдено: {kept}, нарушено: {broken}, исправлено до отправки: {put_right}; последний случай {date}."
why.no_occasion: Случая применить его ещё не было.
why.put_right: "🔧 Черновик нарушал правило «{text}» и был исправлен до отправки."
why.broken: "⚠️ Этот ответ нарушил правило «{text}»."
todos.none: Открытых дел нет.
todos.item: "**{id}** · {title}"
todos.due: "срок: {day}"
todos.overdue: "⚠️ срок прошёл: {day}"
todos.added: ☑️ Новое дело
todos.changed: ✏️ Дело
todos.done: ✅ Сделано
todos.reopened: ↩️ Снова открыто
todos.source: "· урок {id}: {text}"
todos.recurring: "Тема «{topic}» возникла {count} {count|раз|раза|раз} за {days} {days|день|дня|дней}; поищите общую причину"
todos.closed: Дело {id} закрыто.
todos.unknown: Открытого дела {id} нет.
lessons.none: Уроков пока нет. Поправляйте меня, когда я ошибаюсь, и они появятся.
lessons.line: "**#{id}** ({about}) {text}"
lessons.older: "Более ранних: {count}. Чтобы увидеть, добавьте --all"
lessons.legend: "L1 правила · L2 советы · L3 только в журнале"
listed.rule: правило
listed.advice: совет
listed.preference: предпочтение
listed.fact: факт
listed.procedure: навык
listed.removal: удаление
listed.check: проверка
listed.watch: под наблюдением
listed.open: ждёт ответа
listed.applied: в силе
listed.rejected: отклонено
listed.retired: снято
listed.error: ошибка
listed.by_hand: изменено вручную
listed.everywhere: во всех чатах
listed.for_owner: для вас
listed.until: до {date}
lessons.several: "«{text}» подходит к нескольким урокам ({count}). Дайте больше текста или номер со знаком # (в командной строке — в кавычках):"
lessons.no_match: "«{text}» нет ни в одном уроке. Всего {count} {count|урок|урока|уроков}."
lessons.no_further: Урок {id} дальше двигать некуда. Слои — это журнал, советы и правила; факты, предпочтения и навыки в них не входят.
lessons.overdue: разговоры с {since} ещё не прошли рефлексию
lessons.stats: |
  Уровень 1, правила: {rules} из {max_rules}
  Уровень 2, советы: {advice} из {max_advice}
  Уровень 3, журнал: {log}
  По статусам: {statuses}
  По меткам: {tags}

outcome.proposed: готово
outcome.nothing_to_learn: учиться нечему
outcome.over_budget: токены кончились, остальное подождёт
outcome.failed: "сбой: {why}"
status.run: |
  **{to}** · {outcome}
  С {from}: прочитано {turns}, проверено {tested}, предложено {proposed}, соблюдено {kept}, нарушено {broken} · токенов: {tokens}
status.no_run: Рефлексии ещё не было.
status.last_run: "Последняя рефлексия: {when}, {outcome}"
status.next_run: "Следующая рефлексия: {when} ({zone})"
status.up: "**Examen {version}**, работает с {since}"
status.poll: Telegram ответил {seconds} с назад
status.model: "Модель: {name}"
status.trouble: "⚠️ Последний запрос к ней не удался: {why}"
status.tokens: "Токены за сегодня: чат {chat}, обучение {learning}"
status.lessons: "Уроки: в силе {applied}, открыто {open}"
status.access: "Доступ: {policy}"
status.permits: "Разрешено всегда: {names}"
status.server: "MCP {name}: {count} {count|инструмент|инструмента|инструментов}"
status.server_down: "⚠️ MCP {name}: {why}"
status.held: "Ждёт перезапуска:"

report.caption: "Не больше 12 последних недель. Реплик: {turns}. Поправок: {corrections}, повторных: {repeated}. Уроки соблюдены: {kept}, нарушены: {broken}."
chart.title: Обучение по неделям
chart.months: янв фев мар апр май июн июл авг сен окт ноя дек
chart.corrections_rate: Поправок на 100 реплик
chart.corrections_count: Поправки
chart.lessons: Уроки в деле
chart.tokens: Токены
chart.all: все
chart.repeated: повторы
chart.kept: соблюдены
chart.broken: нарушены
chart.chat: чат
chart.learning: обучение
chart.few_turns: "a/b — это a на b реплик: для доли их мало"
chart.no_occasion: Прочерк — неделя, когда уроки не понадобились
chart.empty: Разговоров пока нет
