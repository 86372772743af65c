//! A failed attempt in words for the owner: the cause and the remedy.

use std::{iter, path::Path};

use secrecy::{ExposeSecret, SecretString};
use url::Url;

use super::{
    api_error::Cause,
    error::{ModelError, SettingNames},
    failure::AttemptError,
    message::Usage,
};
use crate::domain::address::is_loopback;

const MAX_QUOTE_CHARS: usize = 300;
/// Anything shorter is a stand-in for a server that needs no key, and may be part of any word.
const MIN_KEY_CHARS: usize = 4;
const LATER: &str = "Try again later, or set a fallback model";

/// The server that failed, as the owner knows it.
pub(super) struct ServerInfo<'a> {
    pub model: &'a str,
    pub url: &'a Url,
    pub key: Option<&'a SecretString>,
    pub names: &'a SettingNames,
}

impl ServerInfo<'_> {
    /// Outside words on one line, without the key.
    pub fn quote(&self, words: &str) -> String {
        let key = self.key.map(|key| key.expose_secret().trim()).filter(|key| key.len() >= MIN_KEY_CHARS);
        let words = key.map_or_else(|| words.to_owned(), |key| words.replace(key, "[key]"));
        let letters = words.split_whitespace().flat_map(|word| iter::once(' ').chain(word.chars())).skip(1);
        let line: String = letters.filter(|letter| !letter.is_control()).take(MAX_QUOTE_CHARS).collect();
        line.trim_end_matches(['.', ':', ' ']).to_owned()
    }

    pub fn sentence(&self, failure: &AttemptError, what: &str, remedy: &str) -> String {
        let (address, cause) = (self.url.origin().ascii_serialization(), self.quote(&failure.to_string()));
        format!("The model {} at {address} {what} ({cause}). {remedy}.", self.model)
    }

    /// `Unavailable` marks the failures that may pass by themselves. `usage` is what the call has cost.
    pub fn explain(&self, failure: &AttemptError, has_images: bool, usage: Usage) -> ModelError {
        use ModelError::{Declined, Empty, Invalid, NoImages, Setup, Unavailable};
        let SettingNames { model, url, key } = self.names;
        let say = |what: &str, remedy: &str| self.sentence(failure, what, remedy);
        match failure {
            AttemptError::Rejected(error) => match error.cause(has_images) {
                Cause::TooLong => ModelError::ContextTooLong,
                Cause::Filtered => Declined { why: self.quote(&error.words), usage },
                Cause::PictureTooLarge => ModelError::PictureTooLarge,
                Cause::NoPictures => {
                    NoImages(say("refused the picture", &format!("Send text, or set {model} to one that sees images")))
                }
                Cause::Workspace => Setup(say(
                    "needs a key that belongs to one workspace",
                    &format!("Make a key inside a workspace in the provider's console, and set {key} to it"),
                )),
                Cause::SpendLimit => Setup(say(
                    "has reached a spend limit",
                    "Raise the limit in the provider's billing settings, or wait until it resets",
                )),
                Cause::NoCredit => Setup(say("has no credit left", &format!("Top up the account, or change {key}"))),
                Cause::Country => Setup(say(
                    "is not offered in this machine's country or region",
                    "Choose a provider that serves it, or run Examen in a country that this one serves",
                )),
                Cause::DataPolicy => Setup(say(
                    "is served only by providers that may keep your chats and train on them",
                    &format!("Set {model} to another model; free ones are mostly paid for with your data"),
                )),
                Cause::WrongKey => Setup(say("refused access", &format!("Set {key} to a valid key for it"))),
                Cause::RateLimit => Unavailable(say("is over its rate limit", LATER)),
                Cause::Outage => Unavailable(say("is not available", LATER)),
                Cause::Moved => Setup(say("has moved", &format!("Set {url} to the new address"))),
                Cause::NotFound => Setup(say("was not found", &format!("Check {model} and {url}"))),
                Cause::BadRequest => {
                    Setup(say("refused the request", &format!("Check that {model} and {url} suit the provider")))
                }
            },
            AttemptError::NotListening => {
                Unavailable(say("can't be reached", &remedy_for_closed_port(self, in_container())))
            }
            AttemptError::Unreachable(_) => {
                Unavailable(say("can't be reached", &format!("Check the network and {url}")))
            }
            AttemptError::Untrusted(_) => {
                Setup(say("has no trusted connection", &format!("Check {url}, or name its authority in SSL_CERT_FILE")))
            }
            AttemptError::Silent => {
                Unavailable(say("did not answer", "Try again, or give a slow model a longer timeout"))
            }
            AttemptError::Broken(_) => Unavailable(say("is not available", LATER)),
            AttemptError::Empty(_) => {
                Empty { line: say("gave an empty reply", &format!("Ask in other words, or change {model}")), usage }
            }
            AttemptError::OnlyThinking => {
                let remedy = format!("Ask for less at once, give it a larger window, or change {model}");
                Empty { line: say("gave an empty reply", &remedy), usage }
            }
            AttemptError::Declined(why) => Declined { why: self.quote(why), usage },
            AttemptError::SchemaNotMet => Invalid { why: failure.to_string(), usage },
            AttemptError::TooLarge | AttemptError::WebPage => {
                Setup(say("gave no usable answer", &format!("Check {url}")))
            }
        }
    }
}

fn in_container() -> bool {
    ["/.dockerenv", "/run/.containerenv"].iter().any(|marker| Path::new(marker).exists())
}

fn remedy_for_closed_port(server: &ServerInfo, in_container: bool) -> String {
    let setting = &server.names.url;
    if in_container && is_loopback(server.url) {
        format!(
            "In a container, localhost is the container itself: for a server on the host, use \
             host.docker.internal in {setting}"
        )
    } else {
        format!("Start the server, or correct {setting}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_localhost_in_a_container_points_to_the_host() {
        let names = SettingNames::under("EXAMEN");
        for (url, in_container, expected) in [
            ("http://localhost:11434/v1/", true, true),
            ("http://[::1]:11434/v1/", true, true),
            ("http://localhost:11434/v1/", false, false),
            ("http://ollama:11434/v1/", true, false),
        ] {
            let server = ServerInfo { model: "m", url: &url.parse().unwrap(), key: None, names: &names };
            assert_eq!(
                remedy_for_closed_port(&server, in_container).contains("host.docker.internal"),
                expected,
                "{url}"
            );
        }
    }
}
