//! What the service costs while its projects stand by, and how long `usage` takes over a long history.

use bridge_test_support::{Hub, Machine, eventually};
use tokio::time::sleep;

use crate::{
    plan::Plan,
    process::Process,
    report::{Report, timed},
};

const PROJECTS: usize = 20;
/// The history is spread over a year, and each day has every project with every model.
const DAYS: usize = 365;
const MODELS: usize = 5;

pub(crate) async fn measure(plan: &Plan, report: &mut Report) {
    idle(plan, report).await;
    usage(plan, report).await;
}

async fn idle(plan: &Plan, report: &mut Report) {
    let hub = Hub::stopped(Machine::new().with_only(&["bash", "git", "mkdir"]));
    let machine = hub.machine.with_env("XDG_RUNTIME_DIR", hub.machine.path("").display());
    machine.install("claude", "echo 9.9.9");
    for number in 0..PROJECTS {
        let commit = format!(
            "git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m {number}"
        );
        let project = machine.in_dir(&format!("project-{number}"));
        project.shell(&format!("git init -q; {commit}; agent-bridge project add --yes")).await;
    }
    let mut service = machine.command("agent-bridge");
    service.args(["up", "--foreground", "--port", &hub.port.to_string()]).env("LOG_LEVEL", "error");
    let service = service.spawn().unwrap();
    let are_all_running = async || {
        machine.run(&["project", "list"]).await.unwrap().0.matches("running").count() == PROJECTS
    };
    eventually("the workers", are_all_running).await;
    assert_eq!(hub.get("/api/stats").await["online_agents"], PROJECTS);

    let process = Process::of(&service);
    sleep(plan.idle / 10).await;
    let before = process.cpu_time();
    sleep(2 * plan.idle).await;
    let share = (process.cpu_time() - before).div_duration_f64(2 * plan.idle);
    let label = |what| format!("service, idle with its hub and {PROJECTS} projects: {what}");
    report.figure(label("memory"), process.resident_mib(), "MiB").at_most(40.0);
    report.figure(label("CPU"), 100.0 * share, "% of a core").at_most(0.2);
}

/// A hub cannot be sent tasks of last year, so their sums are written into its ledger.
async fn usage(plan: &Plan, report: &mut Report) {
    let hub = Hub::on(Machine::new().on_sqlite()).await;
    let rows = (DAYS * PROJECTS * MODELS).min(plan.ended_tasks);
    let tasks = plan.ended_tasks.div_ceil(rows);
    let fill = format!(
        "WITH RECURSIVE numbers (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {rows})
         INSERT INTO ledger SELECT unixepoch() / 86400 - n % {DAYS}, 'project-' || (n / {DAYS} % {PROJECTS}),
           'model-' || (n / {DAYS} / {PROJECTS}), 'local', 'local', 'ann', 'ann', {tasks}, n, n, n FROM numbers"
    );
    rusqlite::Connection::open(hub.machine.data_dir().join("hub.db"))
        .unwrap()
        .execute(&fill, [])
        .unwrap();
    assert_eq!(hub.get("/api/usage?since=2y").await["total"]["tasks"], rows * tasks);
    for by in ["project", "model", "day"] {
        let machine = hub.client_machine();
        let command =
            async || drop(machine.run(&["usage", "--since", "2y", "--by", by]).await.unwrap());
        let what = format!("`usage --by {by}` over a year of {} tasks", rows * tasks);
        report.time(what, timed(plan.samples, command).await).at_most(100.0);
    }
}
