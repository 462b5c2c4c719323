//! The ledger of usage. A report reads its rows and no task, so a long history does not slow it.

use std::{cmp::Reverse, collections::HashMap, ops::ControlFlow};

use bridge_core::{AgentRecord, LedgerKey, Principal, Reach, Reader, TaskRecord};
use bridge_protocol::{Amounts, Grouping, UsageGroup, UsageReport};

use super::{
    Batch, Result, Snapshot,
    engine::{Conditions, Engine},
    tables::Table,
    value::{Row, Value, values},
};

impl Batch<'_> {
    pub(super) fn add_to_ledger(&self, key: &LedgerKey, mut amounts: Amounts) -> Result<()> {
        let key = key_columns(key);
        amounts += self.get(Table::Ledger, &key, |row| read_amounts(&row))?.unwrap_or_default();
        self.put(Table::Ledger, ledger_row(key, amounts).0);
        Ok(())
    }
}

impl Snapshot<'_> {
    /// Adds up what `reader` may see, from `first_day` on.
    pub(crate) fn usage(
        self,
        reader: &Reader,
        first_day: i64,
        by: Grouping,
    ) -> Result<UsageReport> {
        let mut wanted = Conditions::default();
        wanted.and("day >= ?", Some(first_day));
        let Principal { token, owner, scope } = &reader.principal;
        wanted.and_within("project", scope);
        match reader.reach {
            Reach::Everyone => {}
            Reach::Owner => wanted.and("(sender_owner = ? OR holder_owner = ?)", Some(&**owner)),
            Reach::Token | Reach::Agent(_) => {
                wanted.and("(sender = ? OR holder = ?)", Some(&**token))
            }
        }
        // The rows are added up here, because a database's own sum fails where ours saturates.
        let sql = format!(
            "SELECT {}, tasks, input_tokens, output_tokens, micro_usd FROM ledger WHERE {}",
            by.as_str(),
            wanted.sql()
        );
        let (mut groups, mut total) = (HashMap::<String, Amounts>::new(), Amounts::default());
        self.0.each(&sql, &wanted.params, &mut |row| {
            let name = match by {
                Grouping::Day => LedgerKey::start_of(row.integer(0)?).date_naive().to_string(),
                Grouping::Project | Grouping::Model => row.text(0)?.into(),
            };
            let amounts = read_amounts(&row)?;
            *groups.entry(name).or_default() += amounts;
            total += amounts;
            Ok(ControlFlow::Continue(()))
        })?;

        let mut groups: Vec<_> = groups.into_iter().filter(|(_, it)| it.tasks != 0).collect();
        groups.sort_by(|(a, _), (b, _)| a.cmp(b));
        if by != Grouping::Day {
            groups.sort_by_key(|(_, it)| Reverse((it.micro_usd, it.output_tokens, it.tasks)));
        }
        let group = |(name, amounts): (String, Amounts)| UsageGroup {
            name: Some(name).filter(|name| !name.is_empty()),
            total: amounts.into(),
        };
        let (since, groups) = (LedgerKey::start_of(first_day), groups.into_iter().map(group));
        Ok(UsageReport { since, by, groups: groups.collect(), total: total.into() })
    }
}

/// Enters the ended tasks of a store whose format had no ledger.
pub(super) fn fill_if_empty(db: &dyn Engine, agents: &[AgentRecord]) -> Result<()> {
    if db.exists("SELECT day FROM ledger LIMIT 1", &[])? {
        return Ok(());
    }
    let agents: HashMap<_, _> = agents.iter().map(|it| (it.agent.id, &it.agent)).collect();
    let mut ledger = HashMap::<LedgerKey, Amounts>::new();
    db.each("SELECT record FROM tasks WHERE ended_at IS NOT NULL", &[], &mut |row| {
        // One damaged task of the history must not keep the store from opening.
        if let Ok(record) = row.record::<TaskRecord>() {
            let holder = record.task.to_agent.and_then(|id| agents.get(&id).copied());
            let (key, amounts) = record.ledger_entry(holder);
            *ledger.entry(key).or_default() += amounts;
        }
        Ok(ControlFlow::Continue(()))
    })?;
    let rows = ledger.iter().map(|(key, amounts)| ledger_row(key_columns(key), *amounts));
    db.put(Table::Ledger, rows.collect())
}

fn key_columns(key: &LedgerKey) -> [Value; 7] {
    let LedgerKey { day, project, model, sender, holder, sender_owner, holder_owner } = key;
    values![*day, &**project, &**model, &**sender, &**holder, &**sender_owner, &**holder_owner]
}

fn ledger_row(key: [Value; 7], amounts: Amounts) -> Row {
    let Amounts { tasks, input_tokens, output_tokens, micro_usd } = amounts;
    Row(key.into_iter().chain(values![tasks, input_tokens, output_tokens, micro_usd]).collect())
}

/// Reads the last four columns.
fn read_amounts(row: &Row) -> Result<Amounts> {
    let first = row.0.len() - 4;
    Ok(Amounts {
        tasks: row.integer(first)?,
        input_tokens: row.integer(first + 1)?,
        output_tokens: row.integer(first + 2)?,
        micro_usd: row.integer(first + 3)?,
    })
}
