//! One line of `wavedeck doctor`.

#[derive(Clone, Debug)]
pub struct Finding {
    pub subject: &'static str,
    pub text: String,
    /// How to mend it, if it is not as it should be.
    pub mend: Option<String>,
    /// Something cannot work until it is mended.
    pub is_grave: bool,
}

impl Finding {
    pub fn good(subject: &'static str, text: String) -> Self {
        Self {
            subject,
            text,
            mend: None,
            is_grave: false,
        }
    }

    pub fn doubtful(subject: &'static str, text: String, mend: &str) -> Self {
        Self {
            mend: Some(mend.to_owned()),
            ..Self::good(subject, text)
        }
    }

    pub fn bad(subject: &'static str, text: String, mend: &str) -> Self {
        Self {
            is_grave: true,
            ..Self::doubtful(subject, text, mend)
        }
    }
}
