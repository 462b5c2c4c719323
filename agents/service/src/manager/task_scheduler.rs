//! A Windows logon task. Unlike a Windows service, it needs no administrator, and runs as the user.

use std::{env, path::Path};

use anyhow::{Context, Result};
use bridge_text::escape_markup;

use super::{Invocation, as_text, run};

const NAME: &str = "Agent Bridge";

/// `conhost` hides its child's exit code, so a crash is no failure to the scheduler. The task is therefore started
/// every minute, which does nothing while it runs.
const REPETITION: &str = "<Repetition><Interval>PT1M</Interval></Repetition>";

/// `schtasks` reads UTF-16. By default it would end the task after three days or on battery, and give the runs'
/// builds a low priority.
pub(super) fn task(service: &Invocation) -> Result<Vec<u8>> {
    let name = |variable| env::var(variable).with_context(|| format!("{variable} is not set"));
    let user = escape_markup(&format!(r"{}\{}", name("USERDOMAIN")?, name("USERNAME")?));
    let words = escape_markup(&command_line(service));
    let xml = format!(
        r#"<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers>
    <RegistrationTrigger>{REPETITION}</RegistrationTrigger>
    <LogonTrigger>{REPETITION}<UserId>{user}</UserId></LogonTrigger>
  </Triggers>
  <Principals><Principal><UserId>{user}</UserId><LogonType>InteractiveToken</LogonType></Principal></Principals>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <Priority>4</Priority>
  </Settings>
  <Actions><Exec><Command>conhost.exe</Command><Arguments>--headless {words}</Arguments></Exec></Actions>
</Task>
"#
    );
    Ok(format!("\u{feff}{xml}").encode_utf16().flat_map(u16::to_le_bytes).collect())
}

pub(super) async fn start(file: &Path) -> Result<()> {
    schtasks(&["/Create", "/F", "/XML", as_text(file)?]).await?;
    schtasks(&["/Run"]).await
}

pub(super) async fn stop() -> Result<()> {
    schtasks(&["/Change", "/DISABLE"]).await
}

pub(super) async fn delete() -> Result<()> {
    schtasks(&["/Delete", "/F"]).await
}

async fn schtasks(arguments: &[&str]) -> Result<()> {
    run("schtasks", &[arguments, &["/TN", NAME]].concat()).await.map(drop)
}

/// A Windows path holds no quote. A backslash before the closing one must be doubled.
fn command_line(Invocation { program, arguments }: &Invocation) -> String {
    let quote = |word: &String| format!("\"{word}{}\"", &word[word.trim_end_matches('\\').len()..]);
    [program].into_iter().chain(arguments).map(quote).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_path_stays_one_word() {
        let service =
            Invocation { program: r"C:\A b\c.exe".into(), arguments: vec![r"D:\".into()] };
        assert_eq!(command_line(&service), r#""C:\A b\c.exe" "D:\\""#);
    }
}
