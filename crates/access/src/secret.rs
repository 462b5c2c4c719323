//! The unguessable strings that tokens, sign-in links and sessions are made of.

use sha2::{Digest, Sha256};
use uuid::Uuid;

/// A secret has no `Debug` or `Display`, so it cannot slip into a log.
#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    /// Makes a secret of 122 random bits. The prefix tells people and secret scanners what it is for.
    pub fn generate(prefix: &str) -> Self {
        Self(format!("{prefix}{}", Uuid::new_v4().simple()))
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }

    /// The form in which a secret is stored. A fast hash is enough, because a secret is random.
    pub fn hash(&self) -> String {
        hex::encode(Sha256::digest(&self.0))
    }
}

impl From<&str> for Secret {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}
