use std::borrow::Cow;
use std::io::{self, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::thread;

use tiny_http::{Header, Method, Request, Response, Server};

use super::Scene;
use super::access::Gate;
use super::page::{FILES, page};
use super::panels::{Panels, Seen, history};
use super::state::Shared;

/// A viewer keeps one worker waiting for the next frame. More viewers than this take turns.
const WORKERS: usize = 32;

const HEADERS: [(&str, &str); 5] = [
    ("Cache-Control", "no-store"),
    (
        "Content-Security-Policy",
        "default-src 'self'; img-src data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'",
    ),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("Referrer-Policy", "no-referrer"),
    ("X-Content-Type-Options", "nosniff"),
];

/// The server and all that it serves.
pub(super) struct Site {
    pub(super) state: Shared,
    server: Server,
    gate: Gate,
    page: String,
    panels: Panels,
}

impl Site {
    pub(super) fn open(listener: TcpListener, gate: Gate, scene: &Scene) -> io::Result<Arc<Self>> {
        let server = Server::from_listener(listener, None).map_err(io::Error::other)?;
        let (state, panels) = (Shared::default(), Panels::new());
        let site = Arc::new(Self { state, server, gate, page: page(scene), panels });
        for _ in 0..WORKERS {
            let worker = Arc::clone(&site);
            let work = move || worker.server.incoming_requests().for_each(|r| worker.answer(r));
            thread::Builder::new().name("twin".into()).spawn(work).inspect_err(|_| site.close())?;
        }
        Ok(site)
    }

    /// Ends the workers without waiting for them, since one may be writing to a stalled viewer.
    pub(super) fn close(&self) {
        (0..WORKERS).for_each(|_| self.server.unblock());
    }

    fn answer(&self, request: Request) {
        let (status, kind, body) = self.route(&request);
        let kind = format!("{kind}; charset=utf-8");
        let headers = (HEADERS.into_iter().chain([("Content-Type", kind.as_str())]))
            .filter_map(|(name, value)| Header::from_bytes(name, value).ok());
        let response = Response::new(
            status.into(),
            headers.collect(),
            body.as_bytes(),
            Some(body.len()),
            None,
        );
        // One write: after a small first one, Nagle's algorithm would hold the rest for 40 ms.
        let mut message = Vec::with_capacity(body.len() + 512);
        let (version, no_body) =
            (request.http_version().clone(), *request.method() == Method::Head);
        let response = response.with_chunked_threshold(usize::MAX);
        let printed = response.raw_print(&mut message, version, &[], no_body, None);
        let mut socket = request.into_writer();
        // A viewer that has left is no error.
        let _ = printed.and_then(|()| socket.write_all(&message)).and_then(|()| socket.flush());
    }

    /// The status, media type and body.
    fn route(&self, request: &Request) -> (u16, &str, Cow<'_, str>) {
        let header = |name| {
            let found = request.headers().iter().find(|header| header.field.equiv(name));
            found.map(|header| header.value.as_str())
        };
        let (path, query) = request.url().split_once('?').unwrap_or((request.url(), ""));
        let setting = |name| query.split('&').find_map(|pair| pair.strip_prefix(name));
        let count = |name| setting(name).and_then(|value: &str| value.parse().ok());
        let json = |value: serde_json::Value| (200, "application/json", value.to_string().into());
        match self.gate.admit(header("Host"), header("Origin"), path) {
            Err(reason) => (403, "text/plain", reason.into()),
            Ok(_) if !matches!(request.method(), Method::Get | Method::Head) => {
                (405, "text/plain", "This server can only be read.".into())
            }
            Ok("") => (200, "text/html", self.page.as_str().into()),
            Ok("frame") => {
                let (version, halvings) = (count("after="), count("halvings="));
                let seen = Seen { version, halvings, pieces: count("pieces=").unwrap_or(0) };
                json(self.panels.frame(&self.state, seen))
            }
            Ok("history") => json(history(&self.state, setting("window=") == Some("whole"))),
            Ok(name) => match FILES.iter().find(|file| file.0 == name) {
                Some(&(_, kind, text)) => (200, kind, text.into()),
                None => (404, "text/plain", "There is no such page.".into()),
            },
        }
    }
}
