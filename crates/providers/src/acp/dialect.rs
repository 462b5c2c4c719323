//! Where agents differ in how they speak the protocol.

#[derive(Clone)]
pub(crate) struct Dialect {
    /// Whether the protocol must set the model. Otherwise a flag has.
    pub(crate) sets_model: bool,
    /// Whether the protocol must choose a mode in which the agent asks. Otherwise a flag or a variable has.
    pub(crate) sets_mode: bool,
    /// Whether the protocol must name our MCP server. Otherwise a flag has.
    pub(crate) takes_servers: bool,
    /// A second prompt joins the running turn, and does not cancel it.
    pub(crate) joins_prompts: bool,
    /// The agent ends its turn when a call is refused.
    pub(crate) stops_at_refusal: bool,
    /// The agent gives no raw input, and a command's title is exactly that command.
    pub(crate) titles_are_commands: bool,
    /// `Some` if the agent asks about every edit, so that we allow those which the run's permissions
    /// cover. The names are of the files and folders that configure commands, which a person must approve.
    pub(crate) protected_names: Option<Vec<&'static str>>,
    pub(crate) usage: UsageReport,
}

/// Where an agent reports its tokens.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum UsageReport {
    /// In a prompt's result, for that turn.
    ForEachTurn,
    /// In a prompt's result, as a total since the process started.
    ForEachProcess,
    /// In the `_meta` of a chunk of text, for each request to the model.
    InChunks,
}

impl Dialect {
    /// An agent that was given its model and its mode on its command line.
    pub(crate) const CONFIGURED: Self = Self {
        sets_model: false,
        sets_mode: false,
        takes_servers: true,
        joins_prompts: false,
        stops_at_refusal: true,
        titles_are_commands: false,
        protected_names: None,
        usage: UsageReport::ForEachTurn,
    };

    pub(crate) fn of_unknown_agent(protected_names: Vec<&'static str>) -> Self {
        Self {
            sets_model: true,
            sets_mode: true,
            protected_names: Some(protected_names),
            ..Self::CONFIGURED
        }
    }
}
