//! Runs agent CLIs in tmux windows, and lets chats, sockets and the hub drive them.
//!
//! Text goes into a window as a paste. What comes out is read from the CLI's transcript and hook
//! log, and from its screen only where those do not tell: whether it is safe to type, and dialogs.
//! A [`Gateway`] holds the windows, [`api`] and [`chat`] give orders to it, and the router takes
//! each window's events to the channels that are bound to it.

pub mod api;
pub mod chat;
mod event;
mod gateway;
mod identity;
mod roots;
mod router;
mod saved;
mod service;
mod tmux;
mod window;

pub use event::Dialog;
use event::{Change, Event, EventKind};
pub use gateway::{Config, Gateway};
pub use identity::Identity;
pub use router::Channel;
pub use service::Service;
pub use tmux::Tmux;
pub use window::{Delivery, Key, Launch, Summary};
