//! Round trips on the hub and on the baselines, which alternate so that a slow minute of the
//! machine falls on all of them.

use std::{io::Write, os::unix::fs::FileExt, time::Duration};

use crate::{
    nats,
    plan::Plan,
    redis,
    report::{Report, millis, timed},
    subject::{Subject, Transport},
    trips::Run,
};

pub(crate) async fn measure(plan: &Plan, report: &mut Report) {
    let is_wanted =
        |name: &str| plan.only.is_empty() || plan.only.iter().any(|it| name.contains(it));
    let mut rows = Vec::new();
    for &pairs in &plan.pairs {
        let both = |transport| [Subject::Hub(transport), Subject::Floor(transport)];
        let mut subjects: Vec<_> = Transport::ALL.into_iter().flat_map(both).collect();
        subjects.retain(|it| is_wanted(&it.to_string()));
        if is_wanted("NATS") {
            subjects
                .push(fastest(nats::Layout::all().map(Subject::Nats), pairs, plan.run / 2).await);
        }
        if is_wanted("Redis") {
            subjects
                .push(fastest(redis::Layout::ALL.map(Subject::Redis), pairs, plan.run / 2).await);
        }
        let mut runs = vec![Vec::new(); subjects.len()];
        for _ in 0..plan.rounds {
            for (subject, runs) in subjects.iter().zip(&mut runs) {
                runs.push(subject.measure(pairs, plan.run).await);
            }
        }
        for (subject, runs) in subjects.iter().zip(runs) {
            rows.push((subject.to_string(), pairs, Run::median(&runs)));
            report.row(subject.to_string(), pairs, Run::median(&runs));
        }
    }
    println!("NATS does not sync before it acknowledges. Redis and the hub do.\n");

    let find = |name, pairs| {
        rows.iter().find(|row| row.0.starts_with(name) && row.1 == pairs).map(|row| row.2)
    };
    let targets = [
        ("hub /mcp", "hub /sse", 32, 0.7),
        ("hub /mcp", "hub /sse", 256, 0.7),
        ("hub /ws_proxy", "NATS", 32, 0.75),
        ("hub /ws_proxy", "Redis", 32, 0.8),
    ];
    for (ours, theirs, pairs, target) in targets {
        if let Some((a, b)) = find(ours, pairs).zip(find(theirs, pairs)) {
            report
                .figure(format!("{ours} against {theirs}, {pairs} pairs"), a.rate / b.rate, "×")
                .at_least(target);
        }
    }
    if let Some((hub, floor)) = find("hub /sse", 1).zip(find("floor /sse", 1)) {
        let sync = sync_time(plan.samples * 25).await;
        report.time("one page written and synced", sync);
        let beyond = hub.p50_ms - floor.p50_ms - 3.0 * millis(sync);
        report
            .figure("hub /sse, 1 pair: p50 beyond the floor and three syncs", beyond, "ms")
            .at_most(0.5);
    }
}

/// Tries every layout once, and returns the fastest.
async fn fastest(
    layouts: impl IntoIterator<Item = Subject>,
    pairs: usize,
    length: Duration,
) -> Subject {
    let mut trials = Vec::new();
    for subject in layouts {
        trials.push((subject.measure(pairs, length).await.rate, subject));
    }
    trials.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap().1
}

/// Times the cheapest possible sync: that of one overwritten page, on the disk that the hubs use.
async fn sync_time(samples: usize) -> Duration {
    let (mut file, page) = (tempfile::tempfile().unwrap(), [1; 4096]);
    file.write_all(&page).unwrap();
    timed(samples, async || {
        file.write_all_at(&page, 0).unwrap();
        file.sync_data().unwrap();
    })
    .await
}
