//! What a run has changed in its repository.

mod fingerprint;
mod looking;
