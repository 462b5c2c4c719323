//! A sender's machine, with a clone of the shop's repository and no remote.

use std::ops::Deref;

use super::rig::*;

pub(super) struct Laptop(pub(super) Machine);

impl Laptop {
    pub(super) async fn of(shop: &Shop) -> Self {
        let machine = shop.hub.client_machine().in_dir("clone");
        let origin = shop.machine.path("repo");
        machine
            .shell(&format!(
                "git config --global user.name Bob; git config --global user.email bob@example.com
                 git clone -q --no-local --single-branch '{}' .; git remote remove origin",
                origin.display()
            ))
            .await;
        Self(machine)
    }

    pub(super) async fn sh(&self, script: &str) -> String {
        self.shell(script).await.trim().into()
    }

    /// Delegates a script to the shop's worker, and returns the task once it has ended.
    pub(super) async fn has_done(&self, shop: &Shop, script: &str, flags: &[&str]) -> Value {
        shop.ended(
            &self.sends(&[&["delegate", "Add orders", script, "--to", "w"], flags].concat()).await,
        )
        .await
    }

    /// Runs a command that prints a new task.
    pub(super) async fn sends(&self, arguments: &[&str]) -> Value {
        self.run(&[&[arguments[0], "--json"], &arguments[1..]].concat())
            .await
            .unwrap()
            .0
            .parse()
            .unwrap()
    }

    pub(super) async fn lands(&self, command: &str, task: &Value, flags: &[&str]) -> String {
        self.run(&[&[command, text(&task["id"])], flags].concat()).await.unwrap().0
    }

    /// Returns the error of a command that must fail and move nothing.
    pub(super) async fn refuses(&self, command: &str, task: &Value, flags: &[&str]) -> String {
        let before = self.shell(BELONGINGS).await;
        let error = self.run(&[&[command, text(&task["id"])], flags].concat()).await.unwrap_err();
        assert_eq!(self.shell(BELONGINGS).await, before, "{error}");
        error
    }
}

impl Deref for Laptop {
    type Target = Machine;

    fn deref(&self) -> &Machine {
        &self.0
    }
}

pub(super) async fn two_machines() -> (Shop, Laptop) {
    let shop = Shop::open().await;
    let laptop = Laptop::of(&shop).await;
    (shop, laptop)
}
