//! A segment of the search index says which of its tasks have which grams. A gram is a run of one, two or three
//! characters within a word, so any part of any word can be looked up, in any script.

use bridge_protocol::TaskId;

/// A gram is known by a hash of this many bits. Its high half picks a bucket, and its low half a list in that.
const GRAM_BITS: u32 = 20;
const LIST_BITS: u32 = GRAM_BITS / 2;
/// A task is known by its place in the segment, in the bits that a gram leaves of 32.
const PLACE_BITS: u32 = u32::BITS - GRAM_BITS;
const LONGEST_GRAM: usize = 3;

pub(super) const MOST_TASKS: usize = (1 << PLACE_BITS) - 1;
/// A segment is stored in parts: its buckets, and then this one, which has its tasks' ids.
pub(super) const TASKS_PART: i64 = 1 << (GRAM_BITS - LIST_BITS);

/// A list is its name, the gaps between its places, and then this byte, which neither of those has.
const END: u8 = 0;
/// This byte adds one less than its value to the gap that follows.
const LONG_GAP: u8 = u8::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Gram(u32);

pub(super) struct Builder {
    /// Oldest first. A task's place counts from 1.
    tasks: Vec<TaskId>,
    /// Each is a gram, and the place of a task that has it.
    pairs: Vec<u32>,
    /// For each gram, the place that it was last seen at.
    last_seen: Vec<u16>,
}

impl Gram {
    fn of(characters: &[char]) -> Self {
        let mix = |hash: u32, it: &char| {
            (hash.rotate_left(15) ^ u32::from(*it)).wrapping_mul(0x9e37_79b9)
        };
        Self(characters.iter().fold(1, mix) >> (u32::BITS - GRAM_BITS))
    }

    /// The grams that every text with this word in it has, and that say the most.
    pub(super) fn required_by(word: &str) -> Vec<Self> {
        let characters: Vec<_> = word.chars().collect();
        characters.windows(characters.len().min(LONGEST_GRAM)).map(Self::of).collect()
    }

    pub(super) fn part(self) -> i64 {
        (self.0 >> LIST_BITS).into()
    }

    /// The places of the tasks that have the gram, in rising order. `bucket` is its part of a segment.
    pub(super) fn places(self, bucket: &[u8]) -> impl Iterator<Item = usize> {
        let gaps =
            bucket.split(|byte| *byte == END).find_map(|it| it.strip_prefix(&self.list_name()));
        let mut place = 0;
        gaps.unwrap_or_default().iter().filter_map(move |&byte| {
            place += usize::from(byte.min(LONG_GAP - 1));
            (byte != LONG_GAP).then_some(place)
        })
    }

    fn list_name(self) -> [u8; 2] {
        [self.0 >> (LIST_BITS / 2), self.0].map(|bits| 1 + (bits % (1 << (LIST_BITS / 2))) as u8)
    }
}

impl Builder {
    /// `tasks` are in rising order.
    pub(super) fn new(tasks: Vec<TaskId>) -> Self {
        assert!(tasks.len() <= MOST_TASKS);
        Self { tasks, pairs: Vec::new(), last_seen: vec![0; 1 << GRAM_BITS] }
    }

    /// Adds one of a task's texts, in folded form.
    pub(super) fn add(&mut self, task: TaskId, text: &str) {
        let place = self.tasks.partition_point(|id| *id <= task) as u16;
        for word in text.split_whitespace() {
            let mut window = [' '; LONGEST_GRAM];
            for (count, character) in (1..).zip(word.chars()) {
                window = [window[1], window[2], character];
                for length in 1..=LONGEST_GRAM.min(count) {
                    let Gram(hash) = Gram::of(&window[LONGEST_GRAM - length..]);
                    if std::mem::replace(&mut self.last_seen[hash as usize], place) != place {
                        self.pairs.push(hash << PLACE_BITS | u32::from(place));
                    }
                }
            }
        }
    }

    /// Returns the parts that are not empty, each with its number.
    pub(super) fn finish(mut self) -> Vec<(i64, Vec<u8>)> {
        self.pairs.sort_unstable();
        self.pairs.dedup();
        let gram = |pair: &u32| Gram(pair >> PLACE_BITS);
        let buckets = self.pairs.chunk_by(|a, b| gram(a).part() == gram(b).part()).map(|bucket| {
            let mut bytes = Vec::new();
            for list in bucket.chunk_by(|a, b| gram(a) == gram(b)) {
                bytes.extend(gram(&list[0]).list_name());
                encode(list.iter().map(|pair| (pair % (1 << PLACE_BITS)) as usize), &mut bytes);
            }
            (gram(&bucket[0]).part(), bytes)
        });
        let ids = self.tasks.iter().flat_map(|id| id.0.to_le_bytes()).collect();
        buckets.chain([(TASKS_PART, ids)]).collect()
    }
}

fn encode(places: impl Iterator<Item = usize>, bytes: &mut Vec<u8>) {
    let (longest, mut previous) = (usize::from(LONG_GAP - 1), 0);
    for place in places {
        let skipped = place - std::mem::replace(&mut previous, place) - 1;
        bytes.extend(std::iter::repeat_n(LONG_GAP, skipped / longest));
        bytes.push(1 + (skipped % longest) as u8);
    }
    bytes.push(END);
}

/// Reads the part [`TASKS_PART`].
pub(super) fn tasks(part: &[u8]) -> Vec<TaskId> {
    part.as_chunks().0.iter().map(|bytes| TaskId(i64::from_le_bytes(*bytes))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_part_of_a_word_leads_to_the_tasks_that_have_it_whatever_the_gaps_between_them() {
        let ids: Vec<_> = (1..=MOST_TASKS as i64).map(|number| TaskId(number << 20)).collect();
        let wanted = [1, 2, 256, 511, 1019, 1528, MOST_TASKS];
        let mut builder = Builder::new(ids.clone());
        for (place, id) in (1..).zip(&ids) {
            builder
                .add(*id, if wanted.contains(&place) { "an 退款接口 refund" } else { "an order" });
        }
        let parts = builder.finish();
        let part = |number| &parts.iter().find(|it| it.0 == number).unwrap().1;
        assert_eq!(tasks(part(TASKS_PART)), ids);
        for gram in ["款", "款接", "退款接口", "f", "efun"].into_iter().flat_map(Gram::required_by)
        {
            assert_eq!(Vec::from_iter(gram.places(part(gram.part()))), wanted);
        }
        let common = Gram::required_by("an")[0];
        assert!(common.places(part(common.part())).eq(1..=MOST_TASKS));
    }
}
