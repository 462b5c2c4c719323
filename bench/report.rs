//! The figures: printed as they come, and saved as JSON at the end.

use std::{fs, path::Path, time::Duration};

use serde::Serialize;

use crate::trips::Run;

#[derive(Default, Serialize)]
pub(crate) struct Report {
    round_trips: Vec<Row>,
    figures: Vec<Figure>,
}

#[derive(Serialize)]
struct Row {
    #[serde(rename = "contender")]
    subject: String,
    pairs: usize,
    #[serde(flatten)]
    run: Run,
}

#[derive(Serialize)]
pub(crate) struct Figure {
    what: String,
    value: f64,
    unit: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<Target>,
}

#[derive(Serialize)]
struct Target {
    bound: String,
    is_met: bool,
}

impl Report {
    pub(crate) fn row(&mut self, subject: String, pairs: usize, run: Run) {
        if self.round_trips.is_empty() {
            println!(
                "{:<44}{:>6}{:>10}{:>9}{:>9}{:>13}",
                "", "pairs", "trips/s", "p50 ms", "p99 ms", "CPU µs/trip"
            );
        }
        let Run { rate, p50_ms, p99_ms, cpu_us } = run;
        println!("{subject:<44}{pairs:>6}{rate:>10.0}{p50_ms:>9.2}{p99_ms:>9.2}{cpu_us:>13.0}");
        self.round_trips.push(Row { subject, pairs, run });
    }

    pub(crate) fn figure(
        &mut self,
        what: impl Into<String>,
        value: f64,
        unit: &'static str,
    ) -> &mut Figure {
        let what = what.into();
        println!("{what:<72}{value:>10.2} {unit}");
        self.figures.push_mut(Figure { what, value, unit, target: None })
    }

    pub(crate) fn time(&mut self, what: impl Into<String>, time: Duration) -> &mut Figure {
        self.figure(what, millis(time), "ms")
    }

    pub(crate) fn finish(&self, json: &Path) {
        println!();
        for Figure { what, value, unit, target } in &self.figures {
            if let Some(Target { bound, is_met }) = target {
                let verdict = if *is_met { "met" } else { "MISSED" };
                println!("{verdict:<8}{what}: {value:.2} {unit}, wanted {bound}");
            }
        }
        fs::write(json, serde_json::to_string_pretty(self).unwrap()).unwrap();
        println!("Saved in {}", json.display());
    }
}

impl Figure {
    pub(crate) fn at_least(&mut self, bound: f64) {
        self.target =
            Some(Target { bound: format!("at least {bound}"), is_met: self.value >= bound });
    }

    pub(crate) fn at_most(&mut self, bound: f64) {
        self.target =
            Some(Target { bound: format!("at most {bound}"), is_met: self.value <= bound });
    }
}

pub(crate) fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

pub(crate) fn median<T: PartialOrd>(values: impl IntoIterator<Item = T>) -> T {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(|a, b| a.partial_cmp(b).unwrap());
    values.swap_remove(values.len() / 2)
}

/// The median time of `work`.
pub(crate) async fn timed(samples: usize, mut work: impl AsyncFnMut()) -> Duration {
    let mut times = Vec::new();
    for _ in 0..samples {
        let started = std::time::Instant::now();
        work().await;
        times.push(started.elapsed());
    }
    median(times)
}
