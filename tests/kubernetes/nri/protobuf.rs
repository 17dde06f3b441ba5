//! Just enough protobuf for the stand-in runtime, which shares no code with the plugin.

fn varint(mut value: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
    bytes
}

/// A string, bytes or a message.
pub fn field(tag: usize, value: impl AsRef<[u8]>) -> Vec<u8> {
    [&varint(tag << 3 | 2), &varint(value.as_ref().len()), value.as_ref()].concat()
}

pub fn number(tag: usize, value: usize) -> Vec<u8> {
    [varint(tag << 3), varint(value)].concat()
}

/// The values of one field, in a message that holds only strings, bytes and messages.
pub fn values(mut message: &[u8], tag: usize) -> Vec<&[u8]> {
    fn take_varint(bytes: &mut &[u8]) -> usize {
        let last = bytes.iter().position(|byte| *byte < 0x80).unwrap();
        let digits = bytes.split_off(..=last).unwrap();
        digits.iter().rev().fold(0, |sum, digit| sum << 7 | usize::from(digit & 0x7f))
    }
    let mut found = Vec::new();
    while !message.is_empty() {
        let (key, length) = (take_varint(&mut message), take_varint(&mut message));
        assert_eq!(key & 7, 2, "field {} is a number", key >> 3);
        let value = message.split_off(..length).unwrap();
        found.extend((key >> 3 == tag).then_some(value));
    }
    found
}

/// A field that is there at most once.
pub fn value(message: &[u8], tag: usize) -> &[u8] {
    let found = values(message, tag);
    assert!(found.len() <= 1);
    found.first().copied().unwrap_or_default()
}

pub fn text(message: &[u8], tag: usize) -> String {
    String::from_utf8(value(message, tag).into()).unwrap()
}
