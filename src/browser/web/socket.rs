//! The server's end of a WebSocket: it says what its canned answer has, and listens.

use futures_util::{SinkExt, StreamExt};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::Role;
use tokio_tungstenite::tungstenite::{self, Message};

use super::capture::{Capture, Channel, Sent};
use super::http::{Request, Response};

/// The answer that opens a socket, if `request` asks for one.
pub(super) fn accept(request: &Request) -> Option<Response> {
    let key = derive_accept_key(request.header("sec-websocket-key")?.as_bytes());
    // A client that names protocols gives up unless one of them is chosen.
    let protocol = request.header("sec-websocket-protocol").and_then(|all| all.split(',').next());
    let headers =
        [("Upgrade", "websocket"), ("Connection", "Upgrade"), ("Sec-WebSocket-Accept", &key)];
    let headers = headers.into_iter().chain(protocol.map(|it| ("Sec-WebSocket-Protocol", it)));
    let headers = headers.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    Some(Response { status: 101, headers, body: String::new() })
}

/// Returns when the socket has closed.
pub(super) async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    url: &str,
    capture: &Capture,
) -> tungstenite::Result<()> {
    let mut socket = WebSocketStream::from_raw_socket(stream, Role::Server, None).await;
    for message in capture.answers.messages(url) {
        socket.send(message.as_str().into()).await?;
    }
    while let Some(message) = socket.next().await.transpose()? {
        if let Message::Text(_) | Message::Binary(_) = message {
            capture.keep(Sent::bare(Channel::Websocket, url.into(), message.into_data().into()));
        }
    }
    Ok(())
}
