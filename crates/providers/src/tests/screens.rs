//! The samples are tmux's captures of the real CLIs. The first line of each has the cursor's column,
//! its row, and whether it shows.

use proptest::{collection::vec, prelude::*};

use super::{providers_with, sample};
use crate::{
    Capability,
    Provider::{self, *},
    json::tests::seeded,
    terminal::{Dialog, Screen, ScreenState},
};

fn all() -> Vec<Provider> {
    providers_with(Capability::Terminal)
}

fn state_of(provider: Provider, capture: &str) -> ScreenState {
    let (cursor, text) = capture.split_once('\n').unwrap();
    let cursor: Vec<usize> = cursor.split(' ').map(|it| it.parse().unwrap()).collect();
    provider.read_screen(&Screen {
        text,
        cursor: (cursor[0], cursor[1]),
        shows_cursor: cursor[2] == 1,
    })
}

#[track_caller]
fn assert_state(providers: &[Provider], names: &[&str], expected: ScreenState) {
    for provider in providers {
        for name in names {
            let capture = sample(*provider, &format!("{name}.txt"));
            assert_eq!(state_of(*provider, &capture), expected, "{provider}: {name}");
        }
    }
}

#[track_caller]
fn dialog(provider: Provider, name: &str) -> Dialog {
    let state = state_of(provider, &sample(provider, &format!("{name}.txt")));
    let ScreenState::Dialog(dialog) = state else { panic!("{provider}: {name} is {state:?}") };
    dialog
}

/// Each option, after its keys.
fn choices(dialog: &Dialog) -> Vec<String> {
    let choice = |(at, option)| format!("{} = {option}", dialog.keys(at).unwrap().join(" "));
    (1..).zip(&dialog.options).map(choice).collect()
}

#[test]
fn an_empty_prompt_is_idle_whatever_the_agent_printed() {
    assert_state(&all(), &["idle", "mimic"], ScreenState::Idle);
}

#[test]
fn a_running_turn_is_busy() {
    assert_state(&all(), &["busy", "narrow-busy"], ScreenState::Busy);
    assert_state(&[Claude, Codex], &["streaming"], ScreenState::Busy);
}

#[test]
fn claude_is_busy_by_its_spinner_alone() {
    let capture = sample(Claude, "busy.txt").replace("esc to interrupt", "esc to…");
    assert_eq!(state_of(Claude, &capture), ScreenState::Busy);
}

#[test]
fn anything_in_the_prompt_is_a_draft() {
    let drafts = ["busy-draft", "home", "lines", "pasted", "shell"];
    assert_state(&all(), &drafts, ScreenState::Draft);
    assert_state(&[Codex, Pi], &["slash"], ScreenState::Draft);
}

#[test]
fn vim_modes_are_told_apart_where_they_show() {
    assert_state(&[Codex, Gemini], &["normal"], ScreenState::NormalMode);
    assert_state(&[Claude, Codex, Gemini], &["insert"], ScreenState::Idle);
    assert_state(&[Claude], &["normal"], ScreenState::Idle);
}

#[test]
fn another_screen_is_unknown() {
    for provider in all() {
        for capture in ["0 0 1\n", "22 0 1\nPress any key to go on", "2 0 1\n❯ \n› \n > "] {
            assert_eq!(state_of(provider, capture), ScreenState::Unknown, "{provider}: {capture}");
        }
        // Half drawn, with the cursor anywhere but in the prompt.
        let mimic = sample(provider, "mimic.txt");
        let capture = format!("0 99 0\n{}", mimic.split_once('\n').unwrap().1);
        assert_eq!(state_of(provider, &capture), ScreenState::Unknown, "{provider}");
    }
}

#[test]
fn a_dialog_has_its_text_and_keys_for_each_option() {
    #[rustfmt::skip]
    let cases: &[(Provider, &str, &str, &[&str])] = &[
        (Claude, "command", "Bash command\nRun shell command\ntouch made.txt && expr 6000 + 789\nDo you want to proceed?", &[
            "1 = Yes",
            "2 = Yes, and always allow access to /home/user/claude-shop from this project",
            "3 = Yes, and switch to auto mode · auto mode handles these prompts for you",
            "4 = No",
        ]),
        (Claude, "plan", "Ready to code?\nHere is Claude's plan:\nPlan\n1. Add a file\n2. Test it\nWould you like to proceed?", &[
            "1 = Yes, and use auto mode", "2 = Yes, manually approve edits", "Escape = Tell Claude what to change",
        ]),
        (Claude, "question", "Planning: ", &[
            "1 = Red: A warm colour", "2 = Blue: A cold colour", "Escape = Type something else",
        ]),
        (Claude, "multi", "Planning: ", &[
            "1 = [✔] Red: A warm colour", "2 = [ ] Blue: A cold colour", "Escape = [ ] Type something else",
            "Down Down Down Enter = Next",
        ]),
        (Claude, "trust", "Trust this folder?\n/home/user/claude-new\n", &[
            "Enter = No, exit", "Down Enter = Yes, I trust this folder",
        ]),
        (Codex, "narrow-command", "Would you like to run the following command?\nEnvironment: local\nReason: May I?\n$ touch", &[
            "1 = Yes, proceed",
            "2 = Yes, and don't ask again for commands that start with `touch made.txt`",
            "3 = No, and tell Codex what to do differently",
        ]),
        (Codex, "plan", "Implement this plan?", &[
            "1 = Yes, implement this plan: Switch to Default and start coding",
            "2 = Yes, clear context and implement: Fresh thread with this plan",
            "3 = No, stay in Plan mode: Continue planning with the model",
        ]),
        (Codex, "question", "Question 1/1 (1 unanswered)\nWhich colour?", &[
            "1 = Red: A warm colour", "2 = Blue: A cold colour",
            "3 = None of the above: Optionally, add details in notes (tab)",
        ]),
        (Codex, "trust", "Folder access\n/home/user/codex-new\nTrust this folder?", &[
            "Enter = Trust and continue", "Down Enter = Back to Agent Command Center",
        ]),
        (Gemini, "command", "? Shell  touch made.txt && expr 6000 + 789\ntouch made.txt && expr 6000 + 789\nAllow", &[
            "1 = Allow once", "2 = Allow for this session", "3 = No, suggest changes",
        ]),
        (Gemini, "plan", "Ready to start implementation?\nPlan\n 1. Add a file\n 2. Test it", &[
            "1 = Yes, automatically accept edits: Approves plan and allows tools to run automatically",
            "2 = Yes, manually accept edits: Approves plan but requires confirmation for each tool",
            "Escape = Type your feedback...",
        ]),
        (Gemini, "question", "Answer Questions\nWhich colour?", &[
            "1 = Red: A warm colour", "2 = Blue: A cold colour", "Escape = Enter a custom value",
        ]),
        (Gemini, "multi", "Answer Questions\n", &[
            "1 = [ ] Red: A warm colour", "2 = [ ] Blue: A cold colour",
            "3 = [ ] All of the above: Select all options", "Tab = Next",
        ]),
        (Gemini, "review", "Answer Questions\n", &["Enter = Submit"]),
        (Gemini, "trust", "Do you trust the files in this folder?\n", &[
            "1 = Trust folder (gemini-new)", "2 = Trust parent folder (user)", "3 = Don't trust",
        ]),
        (Pi, "command", "Allow bash?\ntouch made.txt && expr 6000 + 789", &["Enter = Yes", "Down Enter = No"]),
        (Pi, "trust", "Trust project folder?\n/home/user/pi-new\n", &[
            "Enter = Trust",
            "Down Enter = Trust parent folder (/home/user)",
            "Down Down Enter = Trust (this session only)",
            "Down Down Down Enter = Do not trust",
            "Down Down Down Down Enter = Do not trust (this session only)",
        ]),
    ];
    for (provider, name, start, expected) in cases {
        let dialog = dialog(*provider, name);
        assert!(dialog.text.starts_with(start), "{provider}: {name}: {}", dialog.text);
        assert_eq!(choices(&dialog), *expected, "{provider}: {name}");
        assert_eq!((dialog.keys(0), dialog.keys(expected.len() + 1)), (None, None));
    }
}

#[test]
fn an_edits_dialog_names_the_file() {
    for provider in all() {
        assert!(dialog(provider, "edit").text.contains("note-"), "{provider}");
    }
}

#[test]
fn a_dialog_says_when_it_hides_part_of_a_command() {
    let notes = ["36 more lines", "77 lines", "35 lines hidden", "more characters"];
    for (provider, note) in all().into_iter().zip(notes) {
        let long = dialog(provider, "long");
        assert!(long.text.contains(note), "{provider}: {}", long.text);
        assert_eq!(long.options, dialog(provider, "command").options);
    }
}

#[test]
fn a_moved_mark_changes_only_the_keys() {
    let (before, after) = (dialog(Claude, "multi"), dialog(Claude, "multi-next"));
    assert_eq!((&before.text, &before.options), (&after.text, &after.options));
    assert_eq!(after.keys(2).unwrap(), ["Up", "Up", "Enter"]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_screen_can_be_read(
        rows in vec("[ │]{0,3}(──|╰|╌|❯ |› |● |→ |> |  )?( ?[0-3]\\. )?(\\[ \\] )?(esc|Next|é|│)?", 0..9),
        cursor in (0..5_usize, 0..10_usize),
    ) {
        for provider in all() {
            provider.read_screen(&Screen { text: &rows.join("\n"), cursor, shows_cursor: true });
        }
    }
}
