//! The gateway with a real tmux: how soon output arrives, what idle windows cost, and what it reads.

use std::time::{Duration, Instant};

use bridge_test_support::{Gateway, Socket, Window, next_reply, reply_line};

use crate::{
    plan::Plan,
    process::Process,
    report::{Report, median},
};

/// The delays before the lines are spread over this time, so the lines meet every phase of a poll.
const SPREAD: Duration = Duration::from_secs(1);
const MB: usize = 1_000_000;

pub(crate) async fn measure(plan: &Plan, report: &mut Report) {
    idle_windows(plan, report).await;
    long_transcript(plan, report).await;
}

async fn idle_windows(plan: &Plan, report: &mut Report) {
    let gateway = Gateway::open().await;
    let (mut socket, mut windows) = (gateway.listen("/ws").await, Vec::new());
    for number in 0..plan.windows {
        let window = gateway.window(&format!("project-{number}")).await;
        gateway.say(&window, "hello").await.unwrap();
        next_reply(&mut socket).await;
        windows.push(window);
    }

    // The gateway's time includes that of the tmux commands that it runs.
    let ours = process(&gateway);
    let tmux =
        Process::with_id(gateway.tmux(&["display-message", "-p", "#{pid}"]).parse().unwrap());
    let (before, started) = ([ours, tmux].map(Process::cpu_time), Instant::now());
    tokio::time::sleep(plan.idle).await;
    let percent = |process: Process, before: Duration| {
        100.0 * process.cpu_time().saturating_sub(before).div_duration_f64(started.elapsed())
    };
    let (our_cpu, tmux_cpu) = (percent(ours, before[0]), percent(tmux, before[1]));
    let with = format!("with {} idle windows", plan.windows);
    report.figure(format!("gateway: CPU, {with}"), our_cpu, "% of a core").at_most(3.0);
    report.figure(format!("its tmux server: CPU, {with}"), tmux_cpu, "% of a core");
    report.figure(format!("gateway: memory, {with}"), ours.resident_mib(), "MiB").at_most(30.0);

    let mut times = Vec::new();
    for (sample, window) in windows.iter().cycle().take(plan.samples).enumerate() {
        tokio::time::sleep(SPREAD.mul_f64(sample as f64 / plan.samples as f64)).await;
        times.push(deliver(window, &mut socket, &sample.to_string()).await);
    }
    report.time("gateway: a transcript line to /ws, median", *median(&times));
    report
        .time("gateway: a transcript line to /ws, slowest", *times.iter().max().unwrap())
        .at_most(1000.0);
}

/// A transcript grows at once, and then by a line at a time, before and after a crash.
async fn long_transcript(plan: &Plan, report: &mut Report) {
    let mut gateway = Gateway::open().await;
    let window = gateway.window("project").await;
    let mut socket = gateway.listen("/ws").await;
    // Most of a real transcript is lines that nobody is shown.
    let hidden = format!("{{\"type\":\"attachment\",\"content\":\"{}\"}}\n", "x".repeat(10_000));
    let block = hidden.repeat(99) + &reply_line(&"y".repeat(6_500));
    let (before, started) = (process(&gateway).bytes_read(), Instant::now());
    for _ in 0..plan.transcript_mb {
        window.append(&block);
    }
    for _ in 0..plan.transcript_mb {
        next_reply(&mut socket).await;
    }
    let caught_up = started.elapsed();
    for sample in 0..plan.samples {
        deliver(&window, &mut socket, &sample.to_string()).await;
    }
    let (mut read, peak_mib) =
        (process(&gateway).bytes_read() - before, process(&gateway).peak_mib());

    gateway.api.kill().await;
    gateway.start().await;
    deliver(&window, &mut gateway.listen("/ws").await, "after the crash").await;
    read += process(&gateway).bytes_read();

    let size = window.transcript().metadata().unwrap().len();
    let of = format!("a {} MB transcript", size.div_ceil(MB as u64));
    report.time(format!("gateway: catching up with {of}"), caught_up);
    report.figure(format!("gateway: peak memory, with {of}"), peak_mib, "MiB");
    // The margin is for all else that the gateway and its tmux commands read.
    report
        .figure(
            format!("gateway: read of {of}, across a crash"),
            read as f64 / size as f64,
            "times",
        )
        .at_most(1.1);
}

/// The time from writing a reply until the socket has it.
async fn deliver(window: &Window, socket: &mut Socket, text: &str) -> Duration {
    let written = Instant::now();
    window.append(reply_line(text));
    socket.find(|event| event["text"] == text).await.unwrap();
    written.elapsed()
}

fn process(gateway: &Gateway) -> Process {
    Process::of(gateway.api.process.as_ref().unwrap())
}
