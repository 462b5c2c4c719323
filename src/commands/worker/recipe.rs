//! A recipe's keys as the worker's flags. A flag that was given wins.

use std::num::NonZero;

use anyhow::{Result, anyhow};
use bridge_providers::headless::Permissions;
use bridge_worker::Recipe;

use super::{Args, engines::AgentKind};
use crate::values::Words;

impl Args {
    pub(super) fn fill_in(&mut self, recipe: Recipe) -> Result<()> {
        let kind = |name: &String| {
            name.parse::<AgentKind>()
                .map_err(|known| anyhow!("the recipe names {name:?}, but {known}"))
        };
        let of_recipe: Vec<_> = recipe.providers.iter().map(kind).collect::<Result<_>>()?;
        let takes_command = of_recipe.contains(&AgentKind::Acp);
        if self.provider.is_empty() && (self.command.is_empty() || takes_command) {
            self.provider.clone_from(&of_recipe);
        }
        // The recipe's model is meant for its own default provider.
        if !self.explicit.has("model")
            && of_recipe.first().is_none_or(|it| Some(it) == self.provider.first())
        {
            self.model_of_recipe = recipe.model;
            let model = &mut self.model.choice.model;
            *model = self.model_of_recipe.clone().or(model.take());
        }
        if !self.explicit.has("permissions") {
            self.permissions = recipe
                .permissions
                .map_or(Ok(Permissions::Edit), |it| it.parse().map_err(anyhow::Error::msg))?;
        }
        self.jobs = recipe
            .jobs
            .and_then(NonZero::new)
            .filter(|_| !self.explicit.has("jobs"))
            .unwrap_or(self.jobs);
        self.fix_rounds = recipe
            .fix_rounds
            .filter(|_| !self.explicit.has("fix_rounds"))
            .unwrap_or(self.fix_rounds);
        self.reviewer = self.reviewer.or(recipe.reviewer.as_ref().map(kind).transpose()?);
        self.setup = self.setup.take().or(recipe.setup);
        self.check = self.check.take().or(recipe.check);
        self.budget = self.budget.or(recipe.budget_usd.filter(|_| !self.provider.is_empty()));
        self.daily_budget =
            self.daily_budget.or(recipe.daily_budget_usd.filter(|_| !self.provider.is_empty()));
        self.wrap = self.wrap.take().or(Some(Words(recipe.wrap)).filter(|it| !it.0.is_empty()));
        if self.land.is_empty() {
            self.land = recipe.land;
        }
        if self.allow.is_empty() {
            self.allow = recipe.allow;
        }
        Ok(())
    }
}
