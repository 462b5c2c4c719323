//! The standard input and output of a proxy, over which its MCP client speaks to it.

use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{Child, ChildStdin, ChildStdout},
};

use super::{
    Error, Result,
    rpc::{self, Incoming, ToolResult},
};

pub struct Pipes {
    stdin: Option<ChildStdin>,
    stdout: Option<Lines<BufReader<ChildStdout>>>,
}

impl Pipes {
    /// Takes the pipes of a child that was started with both. The caller keeps the child.
    pub fn take_from(child: &mut Child) -> Self {
        let stdout = child.stdout.take().map(|stdout| BufReader::new(stdout).lines());
        Self { stdin: child.stdin.take(), stdout }
    }

    pub fn close_stdin(&mut self) {
        self.stdin = None;
    }

    pub fn close_stdout(&mut self) {
        self.stdout = None;
    }

    /// Ends the line as a client on Windows does, which the proxy must accept.
    pub async fn send(&mut self, line: String) -> Result<()> {
        let stdin = self.stdin.as_mut().expect("the proxy's stdin is closed");
        Ok(stdin.write_all((line + "\r\n").as_bytes()).await?)
    }

    pub async fn receive(&mut self) -> Result<String> {
        let stdout = self.stdout.as_mut().expect("the proxy's stdout is closed");
        stdout.next_line().await?.ok_or_else(Error::closed)
    }

    /// Makes a call, and drops the notifications that arrive before its answer.
    pub async fn call<T: DeserializeOwned>(&mut self, method: &str, params: &Value) -> Result<T> {
        self.send(rpc::request(rpc::ONLY_ID, method, params)).await?;
        loop {
            let incoming = rpc::incoming::<T, IgnoredAny>(&self.receive().await?)?;
            if let Incoming::Answer(result) = incoming {
                return Ok(result);
            }
        }
    }

    pub async fn call_tool<T: DeserializeOwned>(
        &mut self,
        name: &str,
        arguments: &Value,
    ) -> Result<T> {
        self.call::<ToolResult>("tools/call", &rpc::tool_params(name, arguments)).await?.object()
    }
}
