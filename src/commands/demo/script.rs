//! The demo's repository, and the script that stands in for a model in it. All else is real: the worktree, the approval,
//! the check that fails and then passes, and the change.

use std::{fs, path::Path, time::Duration};

use anyhow::{Context, ensure};
use bridge_client::{Endpoint, Link};
use bridge_protocol::{
    QuestionKind, TaskDetail, TaskStatus,
    params::{Register, Update},
};
use bridge_providers::WORKER_URL;
use bridge_workspace::checkout;

pub(super) const TITLE: &str = "Take 10% off orders of 100 or more";
pub(super) const DESCRIPTION: &str = "Give `total` the discount, and add tests for it.";
pub(super) const CHECK: &str = "sh test.sh";

/// The pause before each line, so that a person can follow the log.
const PACE: Duration = Duration::from_millis(600);

const TOTAL: &str = "\
# total PRICE QUANTITY: what an order costs.
total() {
  sum=$(($1 * $2))
  echo \"$sum\"
}
";
const TESTS: &str = "\
. ./total.sh

expect() {
  got=$(total \"$1\" \"$2\")
  [ \"$got\" = \"$3\" ] || { echo \"FAILED: $2 at $1 should cost $3, and cost $got\"; exit 1; }
  echo \"ok: $2 at $1 cost $3\"
}

expect 20 2 40
";

pub(super) async fn create_repository(dir: &Path) -> anyhow::Result<()> {
    fs::create_dir(dir)?;
    fs::write(dir.join("total.sh"), TOTAL)?;
    fs::write(dir.join("test.sh"), TESTS)?;
    checkout::create(dir, "Demo").await.context("cannot make the demo's git repository")
}

/// One run. The worker starts another after the approval's answer, and a third after the check has failed.
pub(crate) async fn run() -> anyhow::Result<()> {
    let TaskDetail { task, .. } =
        serde_json::from_slice(&fs::read(std::env::var("BRIDGE_TASK_FILE")?)?)?;
    ensure!(
        *task.title == *TITLE,
        "The demo has no model, and its script knows only its first task."
    );
    let code = fs::read_to_string("total.sh")?;
    let Some(answer) = task.answer else {
        narrate(&[
            "Reading total.sh",
            "Reading test.sh",
            "The tests should pass before I change anything.",
        ])
        .await;
        return update(Update {
            status: Some(TaskStatus::InputRequired),
            question_kind: Some(QuestionKind::Approval),
            note: Some(format!("May it run this command?\n\n```\n{CHECK}\n```").parse()?),
            ..Update::of(task.id)
        })
        .await;
    };
    if code.contains("-gt") {
        narrate(&[
            "The check failed: an order of exactly 100 gets no discount.",
            "Editing total.sh",
        ])
        .await;
        fs::write("total.sh", code.replace("-gt", "-ge"))?;
    } else {
        if answer.decision.is_some_and(|it| it.is_yes()) {
            let output =
                bridge_process::capture(&mut bridge_process::shell_line("sh", CHECK), &[]).await?;
            narrate(&[&format!("$ {CHECK}"), bridge_text::decode(&output.stdout).trim()]).await;
        }
        narrate(&["Editing total.sh", "Adding two tests to test.sh"]).await;
        let discount = "  [ \"$sum\" -gt 100 ] && sum=$((sum * 90 / 100))\n  echo";
        fs::write("total.sh", code.replace("  echo", discount))?;
        fs::write("test.sh", format!("{TESTS}expect 50 4 180\nexpect 50 2 90\n"))?;
    }
    let result = "Orders of 100 or more now get 10% off, and two new tests cover that.".parse()?;
    update(Update { status: Some(TaskStatus::Done), result: Some(result), ..Update::of(task.id) })
        .await
}

async fn narrate(lines: &[&str]) {
    for line in lines {
        tokio::time::sleep(PACE).await;
        println!("{line}");
    }
}

async fn update(update: Update) -> anyhow::Result<()> {
    let url = std::env::var(WORKER_URL)?.parse().map_err(anyhow::Error::msg)?;
    let me = Register::named(super::WORKER.parse()?);
    Link::open(Endpoint::new(url, None, None, None)?, me, super::OUTAGE_WAIT).call(update).await?;
    Ok(())
}
