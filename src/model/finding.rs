//! One line of `wavedeck doctor`.

/// The result of one check of the installation.
#[derive(Clone, Debug)]
pub struct Finding {
    /// What was checked, in a word or two.
    pub subject: &'static str,
    pub text: String,
    /// How to mend it, if it is not as it should be.
    pub advice: Option<String>,
    /// Whether some part of wavedeck cannot work until this is mended.
    pub is_error: bool,
}

impl Finding {
    pub fn good(subject: &'static str, text: String) -> Self {
        Self {
            subject,
            text,
            advice: None,
            is_error: false,
        }
    }

    /// Something that works, but perhaps not as the person expects.
    pub fn doubtful(subject: &'static str, text: String, advice: &str) -> Self {
        Self {
            advice: Some(advice.to_owned()),
            ..Self::good(subject, text)
        }
    }

    /// Something that keeps a part of wavedeck from working.
    pub fn bad(subject: &'static str, text: String, advice: &str) -> Self {
        Self {
            is_error: true,
            ..Self::doubtful(subject, text, advice)
        }
    }
}
