//! A worker's live run: how soon its lines and a person's answers arrive, and what a flood costs.

use std::time::{Duration, Instant};

use bridge_test_support::{Hub, Machine, Socket, text};
use reqwest::Method;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    net::unix::pipe,
    process::Child,
    time::sleep,
};

use crate::{
    plan::Plan,
    process::Process,
    report::{Report, median, timed},
};

/// Stands in for Claude Code, and hands its stdin and stdout to the benchmark.
const PUPPET: &str = r#"[ "$1" = --version ] && exec echo 9.9.9; cat ~/stdout & cat > ~/stdin"#;
/// The pauses before the lines are spread over this time, so the lines meet every phase of a batch.
const SPREAD: Duration = Duration::from_millis(200);
/// Prints as many MB as its task says, in lines of 100 bytes.
const FLOOD: &str = r#"mb=$(cat); yes "$(printf %099d 0)" | head -c "${mb}000000""#;

struct Cli {
    stdin: Lines<BufReader<pipe::Receiver>>,
    stdout: pipe::Sender,
}

pub(crate) async fn measure(plan: &Plan, report: &mut Report) {
    latencies(plan, report).await;
    flood(plan, report).await;
}

async fn latencies(plan: &Plan, report: &mut Report) {
    let hub = Hub::open().await;
    let machine = hub.client_machine();
    machine.install("claude", PUPPET);
    let (mut cli, mut watcher) = (Cli::open(&machine).await, Socket::open(&hub, "/ws", None).await);
    let _worker = start_worker(&hub, &machine, &["--provider", "claude"]).await;
    let task = hub.agent("sender").await.delegate("w").await;
    cli.read().await;
    cli.print(json!({"type": "system", "subtype": "init", "session_id": "c1"})).await;

    let (mut lines, mut answers) = (Vec::new(), Vec::new());
    for sample in 0..plan.samples {
        sleep(SPREAD.mul_f64(sample as f64 / plan.samples as f64)).await;
        let (words, printed) = (format!("line-{sample}"), Instant::now());
        cli.print(
            json!({"type": "assistant", "message": {"content": [{"type": "text", "text": words}]}}),
        )
        .await;
        watcher
            .find(|it| it["type"] == "task.log" && it.to_string().contains(&words))
            .await
            .unwrap();
        lines.push(printed.elapsed());
    }
    for sample in 0..plan.samples {
        let command = format!("make {sample}");
        let request =
            json!({"subtype": "can_use_tool", "tool_name": "Bash", "input": {"command": command}});
        cli.print(json!({"type": "control_request", "request_id": command, "request": request}))
            .await;
        let asked =
            watcher.find(|it| it["data"]["question"].to_string().contains(&command)).await.unwrap();
        let answer = json!({"question_id": asked["data"]["question"]["id"], "decision": "approve"});
        let (path, answered) = (format!("/api/tasks/{}", text(&task["id"])), Instant::now());
        let (_, reply) =
            tokio::join!(hub.send(hub.request(Method::PATCH, &path).json(&answer)), cli.read());
        answers.push(answered.elapsed());
        assert_eq!(reply["response"]["response"]["behavior"], "allow");
    }
    report.time("a run's line to /ws, median", median(lines)).at_most(300.0);
    report.time("an approval's answer to the CLI, median", *median(&answers));
    report
        .time("an approval's answer to the CLI, slowest", *answers.iter().max().unwrap())
        .at_most(100.0);
}

async fn flood(plan: &Plan, report: &mut Report) {
    let hub = Hub::open().await;
    let (machine, mut sender) = (hub.client_machine(), hub.agent("sender").await);
    let worker = start_worker(&hub, &machine, &["--", "sh", "-c", FLOOD]).await;
    let mut print = async |mb: usize| {
        let params = json!({"title": mb.to_string(), "to_agent": "w"});
        let task = sender.ok("task.delegate", params).await;
        while ["PENDING", "IN_PROGRESS"].contains(&text(&hub.task(&task).await["status"])) {
            sleep(Duration::from_millis(50)).await;
        }
        assert_eq!(hub.task(&task).await["status"], "DONE");
        format!("/api/tasks/{}/log?after=", text(&task["id"]))
    };
    print(0).await;
    let (before, started) = (Process::of(&worker).resident_mib(), Instant::now());
    let long = print(plan.flood_mb).await;
    let of = format!("a run that prints {} MB", plan.flood_mb);
    report.time(format!("{of}: until its result"), started.elapsed());
    let rise = Process::of(&worker).peak_mib() - before;
    report.figure(format!("{of}: rise in the worker's memory"), rise, "MiB").at_most(20.0);

    let (mut kept, mut after) = (0, json!(0));
    while !after.is_null() {
        let mut page = hub.get(&format!("{long}{after}")).await;
        (kept, after) = (kept + page["count"].as_u64().unwrap(), page["next"].take());
    }
    report.figure(format!("{of}: its log"), kept as f64, "lines").at_most(2_500.0);

    let last_page = async |log: String, mb: usize| {
        let path = format!("{log}{}", mb * 10_000 - 99);
        timed(plan.samples, async || assert_eq!(hub.get(&path).await["count"], 100)).await
    };
    let (long, short) = (last_page(long, plan.flood_mb).await, last_page(print(1).await, 1).await);
    report.time(format!("{of}: reading its last 100 lines"), long);
    report
        .figure("The same beside a run that prints 1 MB", long.div_duration_f64(short), "x")
        .at_most(1.5);
}

async fn start_worker(hub: &Hub, machine: &Machine, flags: &[&str]) -> Child {
    let mut worker = machine.command("agent-bridge");
    let worker = worker
        .args(["worker", "--name", "w"])
        .args(flags)
        .env("LOG_LEVEL", "warn")
        .spawn()
        .unwrap();
    hub.sees("w", "ONLINE").await;
    worker
}

impl Cli {
    async fn open(machine: &Machine) -> Self {
        machine.shell("mkfifo ~/stdin ~/stdout").await;
        // Opened both ways, a pipe does not wait for its other end.
        let mut options = pipe::OpenOptions::new();
        options.read_write(true);
        Self {
            stdin: BufReader::new(options.open_receiver(machine.path("stdin")).unwrap()).lines(),
            stdout: options.open_sender(machine.path("stdout")).unwrap(),
        }
    }

    async fn print(&mut self, line: Value) {
        self.stdout.write_all(format!("{line}\n").as_bytes()).await.unwrap();
    }

    async fn read(&mut self) -> Value {
        self.stdin.next_line().await.unwrap().unwrap().parse().unwrap()
    }
}
