//! What every HTTP listener has in front of its routes: a check of where a request comes from, a
//! check of who is asking, and an id and a span for each request.
//!
//! A listener is *open* (loopback only, and its own user needs no token) or *guarded* (every
//! request carries a token). From the outside in, a listener applies [`trace_and_check`] to all
//! routes, and [`authenticate`] to all but the public ones. [`SingleToken::guard`] applies both.

pub mod page;
mod refusal;
mod request;
mod secret;
mod session;
mod single;
mod site;
mod token;

pub use refusal::refuse;
pub use request::{RequestScope, report_failure, report_panic, trace_and_check};
pub use secret::Secret;
pub use session::{SignIn, sign_in_cookie, sign_out_cookie};
pub use single::{Grant, SingleToken};
pub use site::{Channel, Site, is_loopback};
pub use token::{Credential, Denial, Keyring, authenticate};
