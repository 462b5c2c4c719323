//! The clock is paused, so hours pass in no time. Delays are written out, because the manual
//! promises them.

use bridge_protocol::{Subject, TaskId};
use tokio::time::advance;

use super::*;

const MILLISECOND: Duration = Duration::from_millis(1);
const RETRY: Duration = Duration::from_secs(20);

/// A schedule with the waker's part played by the test.
struct Rig {
    schedule: Schedule,
}

impl Rig {
    fn new() -> Self {
        Self::with_hourly_limit(30)
    }

    fn with_hourly_limit(per_hour: usize) -> Self {
        Self { schedule: Schedule::new(WakeConfig { is_on: true, per_hour, retry_after: RETRY }) }
    }

    /// The hub lists this news as unread, by the number of its task.
    fn inbox(&mut self, news: &[(i64, News)]) {
        self.schedule
            .set_unread(Some(news.iter().map(|(task, news)| (id(*task), *news)).collect()));
    }

    fn hook(&mut self, event: Event) -> Option<String> {
        self.schedule.on_hook(event, false, false, Instant::now()).map(|it| it.to_string())
    }

    fn end_turn_that_can_be_prolonged(&mut self) -> Option<WakeMessage> {
        self.schedule.on_hook(Event::TurnEnded, false, true, Instant::now())
    }

    fn observe(&mut self, is_in_turn: Option<bool>, screen: Option<Status>) -> AgentStatus {
        self.schedule.observe(is_in_turn, screen, Instant::now());
        self.schedule.status()
    }

    fn next(&mut self) -> Next {
        self.schedule.next(true, false, Instant::now())
    }

    fn attention(&self) -> Option<&'static str> {
        self.schedule.attention(Instant::now())
    }

    #[track_caller]
    fn expect_wake(&mut self, expect_retry: bool) -> String {
        let next = self.next();
        let Next::Wake { message, is_retry } = &next else { panic!("{next:?} is no wake") };
        assert_eq!(*is_retry, expect_retry);
        message.to_string()
    }

    /// Checks that the next step is due in exactly `delay`, and lets that time pass.
    async fn wait_out(&mut self, delay: Duration) {
        assert_eq!(self.next(), Next::After(delay));
        advance(delay - MILLISECOND).await;
        assert_eq!(self.next(), Next::After(MILLISECOND));
        advance(MILLISECOND).await;
    }

    /// Assigns task 1, and lets three wakes for it go unanswered.
    async fn fail_to_wake(&mut self) {
        self.inbox(&[(1, News::Assigned)]);
        for attempt in 0..3 {
            self.expect_wake(attempt > 0);
            assert!(!self.schedule.has_failed());
            self.wait_out(RETRY).await;
        }
        assert_eq!(self.next(), Next::Nothing);
    }
}

fn id(task: i64) -> InboxId {
    InboxId { subject: Subject::Task(TaskId(task)), serial: Some(task), is_preview: false }
}

fn names(text: &str, task: i64) -> bool {
    text.contains(&TaskId(task).to_string())
}

fn minutes(count: u64) -> Duration {
    Duration::from_secs(count * 60)
}

#[tokio::test(start_paused = true)]
async fn one_wake_names_all_the_news_that_is_worth_one() {
    let mut rig = Rig::new();
    rig.inbox(&[(1, News::Progress), (2, News::Retried)]);
    assert_eq!(rig.next(), Next::Nothing);

    rig.inbox(&[(1, News::Progress), (3, News::Assigned), (4, News::Withdrawn)]);
    let wake = rig.expect_wake(false);
    assert!(wake.contains("2 unread") && names(&wake, 3) && !names(&wake, 1), "{wake}");
    assert!(wake.contains(&format!("Stop work on {}:", TaskId(4))), "{wake}");
}

#[tokio::test(start_paused = true)]
async fn no_wake_is_spent_without_a_route_a_free_prompt_or_a_hub() {
    let mut rig = Rig::new();
    rig.inbox(&[(1, News::Assigned)]);
    assert_eq!(rig.schedule.next(false, false, Instant::now()), Next::Nothing);
    assert_eq!(rig.schedule.next(true, true, Instant::now()), Next::Held);
    rig.schedule.set_unread(None);
    assert_eq!(rig.next(), Next::Nothing);

    rig.inbox(&[(1, News::Assigned)]);
    rig.expect_wake(false);
}

#[tokio::test(start_paused = true)]
async fn a_wake_waits_for_the_turn_to_end_in_any_way() {
    for end in [Event::TurnEnded, Event::TurnBroke, Event::ConversationEnded] {
        let mut rig = Rig::new();
        rig.hook(Event::Prompted);
        rig.inbox(&[(1, News::Assigned)]);
        assert_eq!((rig.next(), rig.schedule.status()), (Next::Held, AgentStatus::Busy));
        assert_eq!(rig.hook(end), None);
        assert_eq!(rig.schedule.status(), AgentStatus::Idle);
        rig.expect_wake(false);
    }
}

#[tokio::test(start_paused = true)]
async fn a_start_in_mid_turn_does_not_end_the_turn() {
    let mut rig = Rig::new();
    assert_eq!(rig.schedule.status(), AgentStatus::Online);
    rig.hook(Event::ConversationStarted);
    assert_eq!(rig.schedule.status(), AgentStatus::Idle);
    rig.hook(Event::Prompted);
    rig.hook(Event::ConversationStarted);
    assert_eq!(rig.schedule.status(), AgentStatus::Busy);
}

#[tokio::test(start_paused = true)]
async fn a_wake_waits_for_the_last_tool_call_and_a_moment_more() {
    let mut rig = Rig::new();
    rig.inbox(&[(1, News::Assigned)]);
    rig.schedule.begin_call();
    rig.schedule.begin_call();
    rig.schedule.end_call(Instant::now());
    advance(minutes(1)).await;
    assert_eq!(rig.next(), Next::Held);

    rig.schedule.end_call(Instant::now());
    rig.wait_out(Duration::from_millis(300)).await;
    rig.expect_wake(false);
}

#[tokio::test(start_paused = true)]
async fn waking_fails_after_three_tries_and_recovers_at_a_fetch() {
    let mut rig = Rig::new();
    rig.fail_to_wake().await;
    assert!(rig.schedule.has_failed());
    assert_eq!(rig.attention(), Some(FAILED));
    advance(minutes(120)).await;
    assert_eq!(rig.next(), Next::Nothing);

    rig.schedule.on_fetch(&[id(1)], true);
    assert_eq!((rig.schedule.has_failed(), rig.attention()), (false, None));
}

#[tokio::test(start_paused = true)]
async fn a_failure_ends_when_its_news_is_gone_but_not_when_the_hub_is() {
    let mut rig = Rig::new();
    rig.fail_to_wake().await;
    rig.schedule.set_unread(None);
    assert!(rig.schedule.has_failed());
    rig.inbox(&[]);
    assert!(!rig.schedule.has_failed());
}

#[tokio::test(start_paused = true)]
async fn fresh_news_wakes_at_once_whatever_became_of_earlier_wakes() {
    let mut rig = Rig::new();
    rig.fail_to_wake().await;
    rig.inbox(&[(2, News::Message), (1, News::Assigned)]);
    let wake = rig.expect_wake(false);
    assert!(names(&wake, 1) && names(&wake, 2), "{wake}");
    rig.inbox(&[(3, News::Ended), (2, News::Message), (1, News::Assigned)]);
    rig.expect_wake(false);
}

#[tokio::test(start_paused = true)]
async fn a_retry_counts_from_the_end_of_the_turn_and_has_other_words() {
    let mut rig = Rig::new();
    rig.inbox(&[(1, News::Assigned)]);
    let first = rig.expect_wake(false);
    rig.hook(Event::Prompted);
    advance(minutes(5)).await;
    rig.hook(Event::TurnEnded);
    rig.wait_out(RETRY).await;
    assert_ne!(rig.expect_wake(true), first);
}

#[tokio::test(start_paused = true)]
async fn news_that_the_model_has_seen_wakes_no_more() {
    let mut rig = Rig::new();
    rig.inbox(&[(1, News::Ended), (2, News::Ended)]);
    rig.schedule.on_fetch(&[id(1)], false);
    let wake = rig.expect_wake(false);
    assert!(!names(&wake, 1) && names(&wake, 2), "{wake}");

    // The fetch that the wake asked for had no room for task 2.
    rig.schedule.on_fetch(&[], true);
    advance(RETRY).await;
    assert_eq!(rig.next(), Next::Nothing);
}

#[tokio::test(start_paused = true)]
async fn the_hourly_limit_slides() {
    let mut rig = Rig::with_hourly_limit(2);
    for task in [1, 2] {
        rig.inbox(&[(task, News::Assigned)]);
        rig.expect_wake(false);
        assert_eq!(rig.attention(), None, "all the news has been announced");
        advance(minutes(10)).await;
    }
    for (task, wait) in [(3, 40), (4, 10)] {
        rig.inbox(&[(task, News::Assigned)]);
        assert_eq!(rig.attention(), Some(HOURLY_LIMIT));
        rig.wait_out(minutes(wait)).await;
        assert_eq!(rig.attention(), None);
        rig.expect_wake(false);
    }
}

#[tokio::test(start_paused = true)]
async fn the_hourly_limit_puts_off_a_retry_but_not_giving_up() {
    let mut rig = Rig::with_hourly_limit(1);
    rig.inbox(&[(1, News::Assigned)]);
    rig.expect_wake(false);
    rig.wait_out(minutes(60)).await;
    rig.expect_wake(true);

    let mut rig = Rig::with_hourly_limit(3);
    rig.fail_to_wake().await;
    assert_eq!(rig.attention(), Some(FAILED));
}

#[tokio::test(start_paused = true)]
async fn a_limit_of_zero_never_wakes() {
    let mut rig = Rig::with_hourly_limit(0);
    rig.inbox(&[(1, News::Assigned)]);
    advance(minutes(120)).await;
    assert_eq!((rig.next(), rig.attention()), (Next::After(minutes(60)), Some(HOURLY_LIMIT)));
}

#[tokio::test(start_paused = true)]
async fn a_spent_quota_pauses_for_a_quarter_of_an_hour_and_costs_no_try() {
    let mut rig = Rig::new();
    rig.inbox(&[(1, News::Assigned)]);
    rig.expect_wake(false);
    rig.hook(Event::OutOfQuota);
    assert_eq!(rig.schedule.take_unreported().pause, Some(minutes(15)));
    rig.wait_out(minutes(15)).await;
    rig.expect_wake(false);
}

#[tokio::test(start_paused = true)]
async fn a_pause_ends_when_the_model_works_again() {
    for sign in [Event::ToolFinished, Event::TurnEnded] {
        let mut rig = Rig::new();
        rig.hook(Event::OutOfQuota);
        rig.schedule.take_unreported();
        rig.hook(Event::Prompted);
        assert_eq!(rig.schedule.take_unreported().pause, None, "a prompt proves nothing");
        rig.hook(sign);
        assert_eq!(rig.schedule.take_unreported().pause, Some(Duration::ZERO));

        rig.hook(Event::TurnEnded);
        rig.inbox(&[(1, News::Assigned)]);
        rig.expect_wake(false);
    }
}

#[tokio::test(start_paused = true)]
async fn a_turn_that_is_silent_for_ten_minutes_is_over() {
    let mut rig = Rig::new();
    rig.hook(Event::Prompted);
    rig.inbox(&[(1, News::Assigned)]);
    advance(minutes(9)).await;
    rig.hook(Event::ToolFinished);
    advance(minutes(10) - MILLISECOND).await;
    assert_eq!(rig.observe(None, None), AgentStatus::Busy);
    assert!(rig.schedule.can_change_with_time());

    advance(MILLISECOND).await;
    assert_eq!(rig.observe(None, None), AgentStatus::Idle);
    assert!(!rig.schedule.can_change_with_time());
    rig.expect_wake(false);
}

#[tokio::test(start_paused = true)]
async fn silence_ends_no_turn_that_is_at_a_dialog_or_is_seen_to_run() {
    for (event, seen_in_turn) in [(Event::Dialog, None), (Event::Prompted, Some(true))] {
        let mut rig = Rig::new();
        rig.hook(event);
        advance(minutes(120)).await;
        assert_eq!(rig.observe(seen_in_turn, None), AgentStatus::Busy);
    }
}

#[tokio::test(start_paused = true)]
async fn the_clis_own_state_ends_a_turn_once_it_has_had_time_to_catch_up() {
    let mut rig = Rig::new();
    rig.hook(Event::Dialog);
    advance(Duration::from_millis(900)).await;
    assert_eq!(rig.observe(Some(false), None), AgentStatus::Busy);
    advance(MILLISECOND).await;
    assert_eq!((rig.observe(Some(false), None), rig.attention()), (AgentStatus::Idle, None));
    assert_eq!(rig.observe(Some(true), None), AgentStatus::Busy, "a start is believed at once");
}

#[tokio::test(start_paused = true)]
async fn a_dialog_asks_for_a_person_until_the_conversation_goes_on() {
    let ways_on: [fn(&mut Rig); 3] = [
        |rig| _ = rig.hook(Event::ToolFinished),
        |rig| rig.schedule.begin_call(),
        |rig| _ = rig.observe(Some(true), Some(Status::Busy)),
    ];
    for go_on in ways_on {
        let mut rig = Rig::new();
        rig.hook(Event::Dialog);
        assert_eq!(rig.attention(), Some(DIALOG));
        go_on(&mut rig);
        assert_eq!(rig.attention(), None);
    }

    let mut rig = Rig::new();
    rig.observe(Some(true), Some(Status::Dialog));
    assert_eq!(rig.attention(), Some(DIALOG));
}

#[tokio::test(start_paused = true)]
async fn a_prompt_and_a_tool_are_each_reported_once_as_work() {
    let mut rig = Rig::new();
    for (event, working) in
        [(Event::Prompted, true), (Event::ToolFinished, true), (Event::TurnEnded, false)]
    {
        rig.hook(event);
        assert_eq!(rig.schedule.take_unreported(), Unreported { working, pause: None });
        assert_eq!(rig.schedule.take_unreported(), Unreported::default());
    }
}

#[tokio::test(start_paused = true)]
async fn a_busy_screen_is_reported_as_work_every_thirty_seconds() {
    let mut rig = Rig::new();
    let mut is_work = |screen| {
        rig.observe(Some(true), Some(screen));
        rig.schedule.take_unreported().working
    };
    assert!(is_work(Status::Busy));
    advance(Duration::from_secs(30)).await;
    assert!(!is_work(Status::Busy));
    advance(MILLISECOND).await;
    assert!(!is_work(Status::Dialog));
    assert!(is_work(Status::Busy));
}

#[tokio::test(start_paused = true)]
async fn a_tools_hook_mentions_news_once_and_leaves_new_work_for_the_next_prompt() {
    let mut rig = Rig::new();
    assert_eq!(rig.hook(Event::Prompted), None);
    rig.inbox(&[(1, News::Assigned), (2, News::Withdrawn)]);
    let mention = rig.hook(Event::ToolFinished).unwrap();
    assert!(!names(&mention, 1) && names(&mention, 2), "{mention}");
    assert_eq!(rig.hook(Event::ToolFinished), None);

    let mention = rig.hook(Event::Prompted).unwrap();
    assert!(names(&mention, 1) && names(&mention, 2), "{mention}");
    rig.hook(Event::TurnEnded);
    rig.expect_wake(false);
}

#[tokio::test(start_paused = true)]
async fn news_that_our_own_prompt_or_tool_has_told_is_not_repeated() {
    for event in [Event::Prompted, Event::ToolFinished] {
        let mut rig = Rig::new();
        rig.inbox(&[(1, News::Note)]);
        assert_eq!(rig.schedule.on_hook(event, true, false, Instant::now()), None);
        assert_eq!(rig.hook(Event::ToolFinished), None);
    }
}

#[tokio::test(start_paused = true)]
async fn a_turn_is_prolonged_once_for_each_piece_of_news_and_within_the_hourly_limit() {
    let mut rig = Rig::with_hourly_limit(2);
    assert_eq!(rig.end_turn_that_can_be_prolonged(), None);
    for task in [1, 2] {
        rig.inbox(&[(task, News::Assigned)]);
        assert!(rig.end_turn_that_can_be_prolonged().is_some());
        assert_eq!(rig.end_turn_that_can_be_prolonged(), None);
    }
    rig.inbox(&[(3, News::Assigned)]);
    assert_eq!(rig.end_turn_that_can_be_prolonged(), None);
    advance(minutes(60)).await;
    assert!(rig.end_turn_that_can_be_prolonged().is_some());
}
