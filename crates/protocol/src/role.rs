//! What a token allows its holder to do.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[strum(parse_err_ty = String, parse_err_fn = unknown_role)]
pub enum Role {
    /// The token acts as the agents that it registers, and reads only their tasks.
    Agent,
    /// The token stands for a person, who acts on their own tasks and on those of their agents.
    Member,
    /// The token may do everything.
    Operator,
    /// The token may read everything and change nothing.
    Viewer,
}

impl Role {
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

fn unknown_role(_: &str) -> String {
    "the roles are agent, member, operator and viewer".into()
}
