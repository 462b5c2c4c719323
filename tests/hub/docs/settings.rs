//! The settings' declarations, against the manual and against the code that reads them. A setting
//! is declared by the `env = "…"` of its flag, or by a row in `src/settings/variables.rs`.

use ai_agent_bridge::VARIABLES;

use super::{
    help::help,
    page::{Row, links, spans},
    *,
};

const SETTING: &str = "[A-Z]+(?:_[A-Z]+)+";
/// The tests and the benchmarks read these, and the programs do not.
const TESTS_SETTINGS: [&str; 1] = ["BRIDGE_BIN_DIR"];
/// A process of ours sets these for its child, and no user does.
const INTERNAL: [&str; 3] = ["BRIDGE_PI_LAUNCH", "BRIDGE_PROCESS_GROUP", "GH_PROMPT_DISABLED"];
/// The code below `src/`.
const LIBRARIES: [&str; 4] = ["agents", "client-proxy", "crates", "server/src"];

async fn declared() -> Names {
    let with_flag = help().await.values().flatten().filter_map(|flag| flag.setting.clone());
    with_flag.chain(VARIABLES.iter().map(|it| it.name.to_owned())).collect()
}

/// The variables that a worker sets for its command.
fn set_by_worker() -> Names {
    Page::read("docs/workers.md").listed("Variable")
}

/// The rows of docs/settings.md, and those of the pages that it points to.
fn settings_rows() -> Vec<Row> {
    let index = Page::read("docs/settings.md");
    let pages: BTreeSet<_> = links(&index.prose()).iter().map(|it| index.follow(it)).collect();
    let pages = pages.into_iter().map(Page::at).chain([index]);
    pages.flat_map(|page| page.rows("Setting")).collect()
}

/// The upper-case names that the code in a directory has as strings.
fn variables_in(dir: &str) -> Names {
    let mut names: Names = found(&format!(r#""({SETTING})""#), &code(dir));
    names.retain(|it| !it.starts_with("CARGO_") && it != "IN_PROGRESS" && it != "INPUT_REQUIRED");
    names
}

/// Whether a name starts with the same word as one of the `settings`.
fn looks_like_one_of(settings: &Names, name: &str) -> bool {
    settings.iter().any(|setting| setting.split('_').next() == name.split('_').next())
}

#[tokio::test]
async fn every_variable_that_the_code_reads_is_declared() {
    let declared = declared().await;
    // The libraries also name the variables of git, the shell and the agent CLIs.
    let in_libraries = LIBRARIES.into_iter().flat_map(variables_in);
    let mut named = variables_in("src");
    named.extend(in_libraries.filter(|name| looks_like_one_of(&declared, name)));
    named.retain(|name| !INTERNAL.contains(&name.as_str()));

    let undeclared = &(&named - &declared) - &set_by_worker();
    let advice = |name| {
        format!(
            "{name} is not declared: give a flag `env = \"{name}\"`, or add a row to \
             src/settings/variables.rs. If no user sets it, add it to INTERNAL in this test"
        )
    };
    assert_none(undeclared.iter().map(advice).collect());
}

#[tokio::test]
async fn every_setting_has_a_row_and_none_is_made_up() {
    let declared = declared().await;
    let documented: Names = settings_rows().iter().flat_map(|row| spans(&row["Setting"])).collect();
    let mut faults = Vec::new();
    for name in &declared - &documented {
        faults.push(format!("add a row for {name} to docs/settings.md or a page that it links to"));
    }
    for name in &documented - &declared {
        faults.push(format!("the manual has a row for {name}, which is not declared"));
    }

    let mut real = &declared | &set_by_worker();
    real.extend(LIBRARIES.into_iter().flat_map(variables_in));
    real.extend(TESTS_SETTINGS.map(String::from));
    for page in Page::all() {
        let unknown = &found::<Names>(&format!("({SETTING})"), page.text()) - &real;
        let ours = unknown.iter().filter(|name| looks_like_one_of(&declared, name));
        faults.extend(ours.map(|name| format!("{}: there is no {name}", page.name())));
    }
    assert_none(faults);
}

#[tokio::test]
async fn every_setting_has_the_flag_and_the_default_of_its_row() {
    let (help, mut faults) = (help().await, Vec::new());
    for row in settings_rows() {
        let names = spans(&row["Setting"]);
        for (index, name) in names.iter().enumerate() {
            // A row of several settings has as many values, or one for all.
            let cell = |column: &str| {
                let parts: Vec<_> = row.get(column)?.split(", ").collect();
                Some(if parts.len() == names.len() { parts[index] } else { &row[column] })
            };
            for flag in help.values().flatten().filter(|it| it.setting.as_ref() == Some(name)) {
                if !flag.has_default(cell("Default").unwrap()) {
                    faults.push(format!("the default of {name} is {:?}", flag.default));
                }
                if cell("Flag").is_some_and(|cell| spans(cell) != [flag.name.as_str()]) {
                    faults.push(format!("the flag of {name} is {}", flag.name));
                }
            }
        }
    }
    faults.dedup();
    assert_none(faults);
}

/// Codex and Gemini CLI give an MCP server only the variables that its entry names.
#[tokio::test]
async fn setup_has_the_clis_pass_on_every_setting_of_the_proxy() {
    let machine = Machine::new();
    machine.install("codex", "echo 'codex-cli 0.177.3 --thread'");
    machine.install("gemini", "echo 0.72.0");
    machine.run(&["setup", "--yes"]).await.unwrap();

    let flags = help().await["agent-bridge-proxy"].iter();
    let with_flag = flags.filter_map(|flag| flag.setting.as_deref());
    let without_flag = VARIABLES.iter().filter(|it| it.is_read_by_proxy).map(|it| it.name);
    // LOG_LEVEL is a flag of all our programs, and is not among those that are passed on.
    let names: Vec<_> = with_flag.chain(without_flag).filter(|it| *it != "LOG_LEVEL").collect();

    let mut faults = Vec::new();
    for file in [".codex/config.toml", ".gemini/settings.json"] {
        let entry = fs::read_to_string(machine.path(file)).unwrap();
        for name in names.iter().filter(|name| !entry.contains(&format!("\"{name}\""))) {
            faults.push(format!("{file} lacks {name}: add it to the providers' PROXY_VARIABLES"));
        }
    }
    assert_none(faults);
}
