//! What a container runtime sends: frames, the messages in them, and their protobufs.

#![no_main]
#![allow(dead_code, reason = "nothing is sent here")]

#[path = "../../cli/src/nri/api.rs"]
mod api;
#[path = "../../cli/src/nri/connection.rs"]
mod connection;

use connection::{Connection, Received};
use prost::Message;
use std::io::Cursor;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (mut connection, mut received) = (Connection::new(Cursor::new(input.to_vec())), 0);
    while let Ok(Received::Call { body, .. } | Received::Reply(body)) = connection.receive() {
        received += body.len();
        _ = api::Response::decode(body.clone());
        _ = api::Request::decode(body).map(|it| api::CreateContainerRequest::decode(it.payload));
    }
    assert!(received <= input.len());
    if let Ok(request) = api::CreateContainerRequest::decode(input) {
        let written = request.encode_to_vec();
        let again = api::CreateContainerRequest::decode(&written[..]).unwrap();
        assert_eq!(again.encode_to_vec(), written);
    }
});
