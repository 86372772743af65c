//! Speech to text through an OpenAI-compatible transcription endpoint.

use std::time::Duration;

use anyhow::{Result, bail};
use reqwest::multipart::{Form, Part};

use super::{
    api_error::Cause, catalog::explain_missing, connection::ServerConnection, error::SettingNames,
    failure::AttemptError, http, message::Usage, remedy::ServerInfo,
};
use crate::config::{Provider, TranscriptionSettings};

const TIMEOUT: Duration = Duration::from_secs(180);
/// Of the recording that a check sends: one second of 16-bit mono sound.
const SAMPLE_RATE: u32 = 16_000;
const SAMPLE_BYTES: u32 = 2 * SAMPLE_RATE;

/// The words in a recording; empty if it has none.
pub async fn transcribe(settings: &TranscriptionSettings, file_name: &str, audio: Vec<u8>) -> Result<String> {
    let (names, key) = (SettingNames::under("EXAMEN_TRANSCRIPTION"), settings.api_key.as_ref());
    let server = ServerConnection::new(&settings.network, Provider::OpenAi, &settings.base_url, key, TIMEOUT, &names)?;
    let (extension, mime) = audio_format(file_name, &audio);
    let file = Part::bytes(audio).file_name(format!("audio.{extension}")).mime_str(mime)?;
    let form = Form::new().text("model", settings.model.clone()).part("file", file);

    let transcript = async {
        let sent = server.post("audio/transcriptions").multipart(form).send().await;
        let body = http::read_json(http::accepted(sent).await?).await?;
        let text = body["text"].as_str().ok_or_else(|| AttemptError::Broken("its answer held no text".into()))?;
        Ok(text.trim().to_owned())
    };
    let info = ServerInfo { model: &settings.model, url: &settings.base_url, key, names: &names };
    match transcript.await {
        Ok(text) => Ok(text),
        Err(AttemptError::Rejected(error)) if error.cause(false) == Cause::TooLong => {
            bail!("The recording is too long for the transcription server. Send it in shorter parts.")
        }
        Err(failure) => {
            let missing = explain_missing(&server, &info, &failure).await;
            Err(missing.unwrap_or_else(|| info.explain(&failure, false, Usage::default())).into())
        }
    }
}

/// Has a second of silence transcribed, as a WAV file.
pub async fn check_transcription(settings: &TranscriptionSettings) -> Result<()> {
    let (pcm_mono, two_bytes_of_16_bits) = (0x0001_0001, 0x0010_0002);
    let mut wav = [*b"RIFF", (36 + SAMPLE_BYTES).to_le_bytes(), *b"WAVE", *b"fmt "].concat();
    wav.extend([16, pcm_mono, SAMPLE_RATE, SAMPLE_BYTES, two_bytes_of_16_bits].map(u32::to_le_bytes).concat());
    wav.extend([*b"data", SAMPLE_BYTES.to_le_bytes()].concat());
    wav.resize(wav.len() + SAMPLE_BYTES as usize, 0);
    transcribe(settings, "silence.wav", wav).await.map(drop)
}

/// Servers go by the extension. A file's own may be missing, wrong or unknown to them, like Telegram's `.oga`.
fn audio_format(file_name: &str, audio: &[u8]) -> (String, &'static str) {
    let named = file_name.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase()).unwrap_or_default();
    let extension = match audio {
        [b'O', b'g', b'g', b'S', ..] => "ogg",
        [b'R', b'I', b'F', b'F', ..] => "wav",
        [b'f', b'L', b'a', b'C', ..] => "flac",
        [0x1A, 0x45, 0xDF, 0xA3, ..] => "webm",
        [_, _, _, _, b'f', b't', b'y', b'p', b'M', b'4', ..] => "m4a",
        [_, _, _, _, b'f', b't', b'y', b'p', ..] => "mp4",
        [b'I', b'D', b'3', ..] | [0xFF, 0xE2 | 0xE3 | 0xF2 | 0xF3 | 0xFA | 0xFB, ..] => "mp3",
        _ if ["", "oga", "opus"].contains(&named.as_str()) => "ogg",
        _ => &named,
    };
    let mime = match extension {
        "ogg" => "audio/ogg",
        "mp3" | "mpga" => "audio/mpeg",
        "m4a" | "mp4" => "audio/mp4",
        "wav" => "audio/wav",
        "flac" => "audio/flac",
        "webm" => "audio/webm",
        _ => "application/octet-stream",
    };
    (extension.to_owned(), mime)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recording_is_named_by_its_content() {
        for (name, audio, extension) in [
            ("voice.ogg", &b"\0\0\0\x1cftypM4A "[..], "m4a"),
            ("video_note.mp4", b"\0\0\0\x18ftypmp42", "mp4"),
            ("Talk no. 3", b"ID3\x04", "mp3"),
            ("note.opus", b"OggS", "ogg"),
            ("memo.AAC", b"\xff\xf1", "aac"),
        ] {
            assert_eq!(audio_format(name, audio).0, extension, "{name}");
        }
    }
}
