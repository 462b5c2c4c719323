//! What replies have used, and what that costs.

use std::{ops::AddAssign, str::FromStr};

use rig_core::completion;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    /// Those read from the vendor's cache count too.
    pub input_tokens: i64,
    pub output_tokens: i64,
    /// `None` if no price is known.
    pub cost_usd: Option<f64>,
}

/// Dollars for a million tokens of each kind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Price {
    input: f64,
    output: f64,
    cache_read: f64,
    cache_write: f64,
}

impl Usage {
    /// With no `price`, the cost is the one that the vendor reports, or else rig's list price.
    pub(crate) fn of(reported: &completion::Usage, price: Option<Price>) -> Self {
        let count = |tokens: Option<u64>| tokens.and_then(|it| it.try_into().ok()).unwrap_or(0);
        let known_cost = reported.cost.map(|cost| cost.total).filter(|cost| *cost >= 0.0);
        Self {
            input_tokens: count(reported.input_tokens),
            output_tokens: count(reported.output_tokens),
            cost_usd: price.map(|price| price.of(reported)).or(known_cost),
        }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
        self.cost_usd = self.cost_usd.into_iter().chain(more.cost_usd).reduce(|a, b| a + b);
    }
}

impl Price {
    fn of(self, usage: &completion::Usage) -> f64 {
        let millions = |tokens: Option<u64>| tokens.unwrap_or(0) as f64 / 1e6;
        let read = millions(usage.cached_input_tokens);
        let written = millions(usage.cache_creation_input_tokens);
        (millions(usage.input_tokens) - read - written).max(0.0) * self.input
            + millions(usage.output_tokens) * self.output
            + read * self.cache_read
            + written * self.cache_write
    }
}

impl FromStr for Price {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let dollars = |part: &str| {
            part.trim().parse().ok().filter(|dollars: &f64| dollars.is_finite() && *dollars >= 0.0)
        };
        let parts: Option<Vec<_>> = text.split('/').map(dollars).collect();
        let [input, output, cache_read, cache_write] = match parts.as_deref() {
            Some(&[input, output]) => [input, output, input, input],
            Some(&[input, output, read]) => [input, output, read, input],
            Some(&[input, output, read, write]) => [input, output, read, write],
            _ => {
                return Err("a price is dollars for a million tokens, as \
                    INPUT/OUTPUT[/CACHE_READ[/CACHE_WRITE]], such as 3/15/0.3");
            }
        };
        Ok(Self { input, output, cache_read, cache_write })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cached_tokens_cost_as_input_unless_they_have_a_price() {
        let reported = completion::Usage::new()
            .input_tokens(4_000_000)
            .cached_input_tokens(2_000_000)
            .cache_creation_input_tokens(1_000_000)
            .output_tokens(500_000);
        for (price, cost) in [("2/10", 13.0), ("2 / 10 / 0.25", 9.5), ("2/10/0.25/3", 10.5)] {
            assert_eq!(Usage::of(&reported, price.parse().ok()).cost_usd, Some(cost), "{price}");
        }
        assert_eq!(Usage::of(&reported, None).cost_usd, None);
        for price in ["", "2", "2,10", "2/-1", "2/inf", "1/2/3/4/5"] {
            assert!(price.parse::<Price>().is_err(), "{price}");
        }
    }
}
