//! An agent's questions. Each is a request of its own, and the agent hears once all are answered.

use serde_json::Map;

use super::prompt::{self, Outcome};
use super::reply::Reply;
use super::supervised_call::SupervisedCall;
use super::wording;
use crate::clients::claude::tool_input::{Question, QuestionOption, Questions};
use crate::model::{Request, RequestId, RequestKind, RequestOption, Route, Text};
use crate::rules::call::answer::{self, QuestionOutcome};

pub fn hold(call: &SupervisedCall) -> anyhow::Result<Reply> {
    // Read before a person is asked, since their answers are of no use without it.
    let mut input = call.event.input.editable()?;
    let listed: Questions = call.event.input.read();
    let questions = listed.questions.0.unwrap_or_default();
    let mut requests = Vec::new();
    for (number, question) in (1..).zip(&questions) {
        requests.push(request(question, number, questions.len()));
    }
    let answers = match prompt::hold(call, requests, None)? {
        Outcome::Answered(answers) => answers,
        Outcome::Unanswered(reply) => return Ok(reply),
    };

    let mut told = Map::new();
    for (question, answer) in questions.iter().zip(&answers) {
        let text = match answer::to_question(answer) {
            QuestionOutcome::Answered { options, note } => answer_text(question, &options, &note),
            QuestionOutcome::Deferred => wording::DEFERRED.to_owned(),
            QuestionOutcome::Unanswered(verdict) => return Ok(verdict.into()),
        };
        let asked = question.question.0.clone().unwrap_or_default();
        told.insert(asked, text.into());
    }
    let Some(fields) = input.as_object_mut() else {
        return Ok(Reply::Silence);
    };
    fields.insert("answers".to_owned(), told.into());
    Ok(Reply::Allow {
        input: Some(input),
        note: None,
        permissions: Vec::new(),
    })
}

/// `numbers` are the options that were picked, counting from 1.
fn answer_text(question: &Question, numbers: &[usize], note: &str) -> String {
    let options = options_of(question);
    let label = |number: &usize| options.get(number.checked_sub(1)?)?.label.0.as_deref();
    let picked = numbers
        .iter()
        .filter_map(label)
        .collect::<Vec<_>>()
        .join(", ");
    if picked.is_empty() || note.is_empty() {
        picked + note
    } else {
        format!("{picked} ({note})")
    }
}

fn request(question: &Question, number: usize, total: usize) -> Request {
    let text = Text::new(question.question.0.as_deref().unwrap_or_default());
    let title = if total > 1 {
        format!("{} ({number} of {total})", text.headline()).into()
    } else {
        text.headline()
    };
    let options: Vec<RequestOption> = options_of(question).iter().map(read_option).collect();
    let mut body = format!("{text}\n");
    for (number, option) in (1..).zip(&options) {
        body = format!("{body}\n{number}. {option}");
    }
    Request {
        options,
        several: question.multi_select.0 == Some(true),
        ..Request::new(
            RequestId::default(),
            RequestKind::Question,
            title,
            body.into(),
            Route::Prompt,
        )
    }
}

fn options_of(question: &Question) -> &[QuestionOption] {
    question.options.0.as_deref().unwrap_or_default()
}

fn read_option(option: &QuestionOption) -> RequestOption {
    let label = Text::line(option.label.0.as_deref().unwrap_or_default());
    RequestOption::new(label, option.description.0.clone())
}
