//! A turn as the cards that show it. No I/O.

use bridge_providers::terminal::Role;
use bridge_text::shorten;

use super::front_end::{Card, TEXT_UNITS, Tone, utf16_len};

/// Of a prompt, a tool's call and its result. Only the agent's own words are shown whole.
const PROMPT_CHARS: usize = 300;
const STEP_CHARS: usize = 200;

/// The cards that the chat does not yet show in their last form. Only the last can still grow.
#[derive(Default)]
pub(super) struct TurnCards {
    pub(super) pages: Vec<Page>,
}

pub(super) struct Page {
    pub(super) card: Card,
    /// Its message in the chat.
    pub(super) message: Option<String>,
    pub(super) has_changed: bool,
    name: String,
}

impl TurnCards {
    /// `name` is the window's.
    pub(super) fn add(&mut self, name: &str, role: Role, text: &str) {
        let one_line =
            |chars| shorten(text.trim(), chars).split_whitespace().collect::<Vec<_>>().join(" ");
        // A turn can end without a word, as when Escape is pressed in Gemini CLI.
        if role == Role::User || self.open_page().is_some_and(|page| page.name != name) {
            self.close(Tone::Plain);
        }
        let (gap, text) = match role {
            Role::End => return self.close(Tone::Done),
            Role::Thinking => return,
            Role::User => ("", format!("❯ {}", one_line(PROMPT_CHARS))),
            Role::ToolCall => ("\n\n", format!("▸ {}", one_line(STEP_CHARS))),
            Role::ToolResult => ("\n", format!("↳ {}", one_line(STEP_CHARS))),
            Role::Assistant | Role::Notice => ("\n\n", text.into()),
        };
        for piece in split(&text) {
            let fits = |page: &&mut Page| {
                utf16_len(&page.card.body) + gap.len() + utf16_len(piece) <= TEXT_UNITS
            };
            if let Some(page) = self.open_page().filter(fits) {
                page.card.body.extend([gap, piece]);
                page.has_changed = true;
                continue;
            }
            self.close(Tone::Plain);
            let (title, body) = (format!("{name} is working"), piece.into());
            let card = Card { title, body, tone: Tone::Working, is_monospaced: false };
            self.pages.push(Page { card, message: None, has_changed: true, name: name.into() });
        }
    }

    /// Whatever comes next starts a new card.
    pub(super) fn close(&mut self, tone: Tone) {
        if let Some(page) = self.open_page() {
            page.card.title = page.name.clone() + if tone == Tone::Done { " is done" } else { "" };
            (page.card.tone, page.has_changed) = (tone, true);
        }
    }

    pub(super) fn has_changed(&self) -> bool {
        self.pages.iter().any(|page| page.has_changed)
    }

    /// Whether a card has yet to be sent for the first time.
    pub(super) fn has_new_page(&self) -> bool {
        self.pages.iter().any(|page| page.has_changed && page.message.is_none())
    }

    fn open_page(&mut self) -> Option<&mut Page> {
        self.pages.last_mut().filter(|page| page.card.tone == Tone::Working)
    }
}

/// Pieces that each fit a message and are not blank. It cuts at a line's end, or else at a space,
/// if there is one in a piece's second half.
pub(super) fn split(mut rest: &str) -> impl Iterator<Item = &str> {
    let pieces = std::iter::from_fn(move || {
        let mut used = 0;
        let overflow = rest.char_indices().find(|(_, c)| {
            used += c.len_utf16();
            used > TEXT_UNITS
        });
        let end = overflow.map_or(rest.len(), |(end, _)| {
            let after = |gap| rest[..end].rfind(gap).filter(|at| *at > end / 2).map(|at| at + 1);
            after('\n').or_else(|| after(' ')).unwrap_or(end)
        });
        let piece;
        (piece, rest) = rest.split_at(end);
        Some(piece).filter(|piece| !piece.is_empty())
    });
    pieces.map(str::trim_end).filter(|piece| !piece.is_empty())
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 64,
            rng_seed: RngSeed::Fixed(2027),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn every_word_of_the_agent_is_on_a_card_that_fits(
            replies in vec(vec(("[a中😀 \n]", 1..3000_usize), 0..4), 1..4),
        ) {
            let (mut turn, mut said) = (TurnCards::default(), String::new());
            for runs in replies {
                let reply: String = runs.iter().map(|(letter, count)| letter.repeat(*count)).collect();
                turn.add("claude", Role::Assistant, &reply);
                said += &reply;
            }
            turn.add("claude", Role::End, "");
            let cards = || turn.pages.iter().map(|page| &page.card);
            prop_assert!(cards().all(|it| utf16_len(&it.body) <= TEXT_UNITS && it.tone != Tone::Working));
            let shown: String = cards().flat_map(|card| card.body.split_whitespace()).collect();
            prop_assert_eq!(shown, said.split_whitespace().collect::<String>());
        }
    }
}
