//! Commands and flags, against what `--help` says.

use std::collections::BTreeMap;

use super::{
    help::{Flag, Help, help},
    page::{links, spans},
    *,
};

/// Other programs' flags that the manual names.
const FOREIGN_FLAGS: [&str; 1] = ["--jinja"];

#[tokio::test]
async fn every_command_has_a_row_that_names_its_flags_or_links_to_them() {
    let page = Page::read("docs/terminal.md");
    let mut rows = BTreeMap::new();
    for row in page.rows("Command") {
        let mut text: String = row.values().cloned().collect();
        let linked: Vec<_> = links(&text).iter().map(|it| Page::at(page.follow(it))).collect();
        text.extend(linked.iter().map(Page::text));
        for usage in spans(&row["Command"]) {
            let words: String = found(r"^([a-z-]+(?: [a-z]+)*)", &usage);
            let program = if words.starts_with("agent-bridge") { "" } else { "agent-bridge " };
            rows.insert(format!("{program}{words}"), found::<Names>("(--[a-z-]+)", &text));
        }
    }
    let help = help().await;
    let leads_on = |command: &str| help.keys().any(|it| it.starts_with(&format!("{command} ")));
    let commands = help.keys().filter(|it| rows.contains_key(*it) || !leads_on(it));
    assert_documented("commands", &commands.cloned().collect(), &rows.keys().cloned().collect());

    // The page says once, under its table, which commands take --json.
    let is_general = |name: &str| ["--help", "--version", "--env-file", "--json"].contains(&name);
    let mut faults = Vec::new();
    for (command, named) in &rows {
        for Flag { name, .. } in help[command].iter().filter(|flag| flag.setting.is_none()) {
            if !named.contains(name) && !is_general(name) {
                faults.push(format!("docs/terminal.md lacks {name} of {command}"));
            }
        }
    }
    assert_none(faults);
}

#[tokio::test]
async fn every_command_line_and_flag_in_the_manual_exists() {
    let help = help().await;
    let mut faults = Vec::new();
    for page in Page::all() {
        let lines = page.blocks().into_iter().flat_map(str::lines).map(String::from);
        // In prose, a command goes without the program's name.
        let spans = spans(&page.prose()).into_iter().map(|span| {
            let command = format!("agent-bridge {}", span.split(' ').next().unwrap());
            if help.contains_key(&command) { format!("agent-bridge {span}") } else { span }
        });
        for line in lines.chain(spans) {
            if let Some(word) = unknown_word(help, &line) {
                faults.push(format!("{}: no {word} in `{line}`", page.name()));
            }
        }
    }
    assert_none(faults);
}

/// The first command or flag that does not exist, if the line runs a program of ours or is a flag.
fn unknown_word<'a>(help: &Help, line: &'a str) -> Option<&'a str> {
    let words = line.split_whitespace().map(|word| word.trim_matches(['[', ']']));
    let words: Vec<_> =
        words.take_while(|it| !["#", "|", r"\|", "--", "&&"].contains(it)).collect();
    let Some(program) = words.iter().rposition(|word| help.contains_key(*word)) else {
        let flag =
            *words.first().filter(|it| it.starts_with("--") && !FOREIGN_FLAGS.contains(it))?;
        return help.values().flatten().all(|it| it.name != flag).then_some(flag);
    };
    let (mut command, mut flags) = (words[program].to_owned(), Vec::new());
    for &word in &words[program + 1..] {
        let prefix = format!("{command} ");
        if word.starts_with("--") {
            flags.push(word);
        } else if word.chars().all(|it| it.is_ascii_lowercase())
            && help.keys().any(|it| it.starts_with(&prefix))
        {
            command = prefix + word;
            if !help.contains_key(&command) {
                return Some(word);
            }
        }
    }
    flags.into_iter().find(|flag| help[&command].iter().all(|it| it.name != *flag))
}

#[tokio::test]
async fn the_workers_flags_have_the_defaults_of_their_rows() {
    let mut faults = Vec::new();
    for row in Page::read("docs/workers.md").rows("Flag") {
        for flag in &help().await["agent-bridge worker"] {
            if spans(&row["Flag"]) == [flag.name.as_str()] && !flag.has_default(&row["Default"]) {
                faults.push(format!("the default of {} is {:?}", flag.name, flag.default));
            }
        }
    }
    assert_none(faults);
}
