//! The fake's side of the Bot API: its methods, and the limits that Telegram enforces.

use std::{io, sync::Arc, time::Duration};

use axum::{
    Json, Router,
    body::Body,
    extract::{DefaultBodyLimit, FromRequest, Multipart, Path, Request, State},
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
    routing::{any, get},
};
use serde_json::{Value, json};

use super::{BOT_ID, Fault, Sent, Shared, TOKEN, World, bot, html};

const ACKNOWLEDGED: [&str; 6] = [
    "deleteWebhook",
    "sendChatAction",
    "answerCallbackQuery",
    "setMessageReaction",
    "setMyCommands",
    "deleteMyCommands",
];

type Upload = Option<(String, Vec<u8>)>;

pub fn routes(shared: Arc<Shared>) -> Router {
    Router::new()
        .route("/{bot}/{method}", any(call))
        .route("/file/{bot}/files/{id}", get(file))
        .layer(DefaultBodyLimit::disable())
        .with_state(shared)
}

async fn file(State(shared): State<Arc<Shared>>, Path((_, id)): Path<(String, String)>) -> Response {
    let bytes = shared.world().files.get(&id).cloned();
    bytes.ok_or(StatusCode::NOT_FOUND).into_response()
}

async fn call(
    State(shared): State<Arc<Shared>>,
    Path((bot, method)): Path<(String, String)>,
    request: Request,
) -> Response {
    if bot.strip_prefix("bot") != Some(TOKEN) {
        return error(401, "Unauthorized", json!({}));
    }
    let (params, upload) = read(request).await;
    let fault = shared.hook.lock().unwrap().as_mut().and_then(|hook| hook(&method, &params));
    shared.change(|world| world.calls.push((method.clone(), params.clone())));
    match fault {
        None => answer(&shared, &method, &params, upload).await,
        Some(Fault::Error(status, description)) => error(status, description, json!({})),
        Some(Fault::Page(status)) => (StatusCode::from_u16(status).unwrap(), "<html>No</html>").into_response(),
        Some(Fault::RetryAfter(seconds)) => error(429, "Too Many Requests", json!({"retry_after": seconds})),
        Some(Fault::Migrated(chat)) => error(400, "Bad Request: group upgraded", json!({"migrate_to_chat_id": chat})),
        Some(Fault::Hang) => std::future::pending().await,
        Some(Fault::Drop) => dropped(),
        Some(Fault::DropAfterTaking) => {
            answer(&shared, &method, &params, upload).await;
            dropped()
        }
    }
}

async fn read(request: Request) -> (Value, Upload) {
    if !request.headers().get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"multipart")) {
        return (Json::from_request(request, &()).await.map_or_else(|_| json!({}), |Json(params)| params), None);
    }
    let mut form = Multipart::from_request(request, &()).await.unwrap();
    let (mut params, mut upload) = (json!({}), None);
    while let Some(field) = form.next_field().await.unwrap() {
        let key = field.name().unwrap().to_owned();
        if let Some(name) = field.file_name().map(str::to_owned) {
            params[key] = name.clone().into();
            upload = Some((name, field.bytes().await.unwrap().to_vec()));
        } else {
            let text = field.text().await.unwrap();
            params[key] = if key.ends_with("_id") { text.parse::<i64>().unwrap().into() } else { text.into() };
        }
    }
    (params, upload)
}

async fn answer(shared: &Shared, method: &str, params: &Value, upload: Upload) -> Response {
    let result = match method {
        "getMe" => {
            let mut me = bot();
            me["id"] = (BOT_ID + shared.world().later_bots).into();
            Ok(me)
        }
        "getWebhookInfo" => Ok(json!({"url": shared.world().webhook})),
        "getUpdates" => Ok(poll(shared, params).await.into()),
        "getFile" => locate(&shared.world(), params),
        "sendMessage" | "sendPhoto" | "sendDocument" => shared.change(|world| send(world, params, upload)),
        "editMessageText" | "editMessageReplyMarkup" => shared.change(|world| edit(world, params)),
        "deleteMessage" => shared.change(|world| {
            let at = world.sent.iter().position(|it| params["chat_id"] == it.chat && params["message_id"] == it.id);
            world.sent.remove(at.ok_or("message to delete not found")?);
            Ok(true.into())
        }),
        "sendMessageDraft" => visible(params, "text", 4096).map(|_| true.into()),
        _ if ACKNOWLEDGED.contains(&method) => Ok(true.into()),
        _ => return error(404, "Not Found", json!({})),
    };
    match result {
        Ok(result) => Json(json!({"ok": true, "result": result})).into_response(),
        Err(reason) => {
            shared.change(|world| world.refusals.push(format!("{method}: {reason}")));
            error(400, &format!("Bad Request: {reason}"), json!({}))
        }
    }
}

async fn poll(shared: &Shared, params: &Value) -> Vec<Value> {
    shared.change(|world| {
        let offset = params["offset"].as_i64();
        world.updates.retain(|update| update["update_id"].as_i64() >= offset || update["redelivered"] == true);
        if let Some(allowed) = params["allowed_updates"].as_array() {
            world.allowed_updates = allowed.clone();
        }
    });
    let wait = Duration::from_secs(params["timeout"].as_u64().unwrap_or(0));
    let ready = || {
        let mut world = shared.world();
        let wanted = |update: &&Value| match world.allowed_updates.as_slice() {
            [] => update.get("message_reaction").is_none(),
            kinds => kinds.iter().any(|kind| update.get(kind.as_str().unwrap()).is_some()),
        };
        let batch: Vec<_> = world.updates.iter().filter(wanted).take(100).cloned().collect();
        world.updates.retain(|update| update["redelivered"] != true);
        Some(batch).filter(|batch| !batch.is_empty())
    };
    shared.until(wait, ready).await.unwrap_or_default()
}

fn locate(world: &World, params: &Value) -> Result<Value, String> {
    let id = params["file_id"].as_str().unwrap_or_default();
    let bytes = world.files.get(id).ok_or("invalid file_id")?;
    Ok(json!({"file_id": id, "file_size": bytes.len(), "file_path": format!("files/{id}")}))
}

fn send(world: &mut World, params: &Value, file: Upload) -> Result<Value, String> {
    let chat = params["chat_id"].as_i64().filter(|&chat| chat != 0).ok_or("chat not found")?;
    let topic = params["message_thread_id"].as_i64();
    if topic == Some(1) {
        return Err("message thread not found".into());
    }
    let text = if file.is_some() || params["document"].is_string() {
        visible(params, "caption", 1024)?
    } else {
        message_text(params)?
    };
    let buttons = buttons(params)?;
    let message = Sent {
        chat,
        id: world.next_message(),
        topic,
        date: super::now(),
        is_read: false,
        text,
        buttons,
        file,
        params: params.clone(),
    };
    world.sent.push(message.clone());
    Ok(message.wire())
}

fn edit(world: &mut World, params: &Value) -> Result<Value, String> {
    let is_meant = |message: &&mut Sent| params["chat_id"] == message.chat && params["message_id"] == message.id;
    let message = world.sent.iter_mut().find(is_meant).ok_or("message to edit not found")?;
    let text = if params["text"].is_null() { message.text.clone() } else { message_text(params)? };
    let buttons = buttons(params)?;
    if (&text, &buttons) == (&message.text, &message.buttons) {
        return Err("message is not modified".into());
    }
    message.text = text;
    message.buttons = buttons;
    Ok(message.wire())
}

fn message_text(params: &Value) -> Result<String, String> {
    Some(visible(params, "text", 4096)?).filter(|text| !text.trim().is_empty()).ok_or("message text is empty".into())
}

fn visible(params: &Value, key: &str, max_units: usize) -> Result<String, String> {
    let written = params[key].as_str().unwrap_or_default();
    let text = if params["parse_mode"] == "HTML" {
        html::visible(written).map_err(|reason| format!("can't parse entities: {reason}"))?
    } else {
        written.to_owned()
    };
    if written.len() > 32_768 || text.encode_utf16().count() > max_units {
        return Err("message is too long".into());
    }
    Ok(text)
}

fn buttons(params: &Value) -> Result<Vec<(String, String)>, String> {
    let rows = params["reply_markup"]["inline_keyboard"].as_array().into_iter().flatten();
    rows.flat_map(|row| row.as_array().unwrap())
        .map(|button| match (button["text"].as_str(), button["callback_data"].as_str()) {
            (Some(label), Some(data)) if (1..=64).contains(&data.len()) => Ok((label.into(), data.into())),
            _ => Err("BUTTON_DATA_INVALID".into()),
        })
        .collect()
}

fn error(status: u16, description: &str, parameters: Value) -> Response {
    let body = json!({"ok": false, "error_code": status, "description": description, "parameters": parameters});
    (StatusCode::from_u16(status).unwrap(), Json(body)).into_response()
}

/// A body that fails makes the server close the connection.
fn dropped() -> Response {
    Body::from_stream(futures_util::stream::iter([Err::<Vec<u8>, _>(io::Error::other("dropped"))])).into_response()
}
