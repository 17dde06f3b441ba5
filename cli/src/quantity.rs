//! Parsing the values of `--limits`, `--memory` and `--cpus`.

use crate::output::log;
use oslimits::internal::text::{Escaped, Size};

/// No container runs in less, so a smaller limit probably lacks its unit.
const LEAST_MEANT_AS_BYTES: u64 = 4 << 20;

/// A CPU limit and a memory limit in bytes, as `--limits` gives them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PodLimits {
    pub cpus: Option<f64>,
    pub memory: Option<u64>,
}

/// Parses `cpu=1500m,memory=1800M`, with each value in Kubernetes's grammar.
pub fn parse_limits(text: &str) -> Result<PodLimits, String> {
    let mut limits = PodLimits::default();
    for item in text.split(',') {
        let shown = Escaped(item.trim().as_bytes());
        let read = |value: &str, decimals| match quantity(value.trim(), decimals) {
            Ok(0) => Err(format!("'{shown}': the limit must be above 0; leave it out for none")),
            Ok(amount) => Ok(amount),
            Err(problem) => Err(format!("'{shown}': {problem}")),
        };
        let is_repeated = match item.split_once('=').map(|(name, value)| (name.trim(), value)) {
            Some(("memory", value)) => {
                let bytes = read(value, 0)?;
                if bytes < LEAST_MEANT_AS_BYTES {
                    log(format_args!(
                        "note: Kubernetes reads '{shown}' as {}. Its MiB is Mi.",
                        Size(bytes)
                    ));
                }
                limits.memory.replace(bytes).is_some()
            }
            Some(("cpu", value)) => {
                let cpus = read(value, 3)? as f64 / 1000.0;
                limits.cpus.replace(checked_cpus(cpus)?).is_some()
            }
            _ => return Err(format!("'{shown}': expected cpu=QUANTITY or memory=QUANTITY")),
        };
        if is_repeated {
            return Err(format!("'{shown}': that limit is given twice"));
        }
    }
    Ok(limits)
}

/// Parses the size of `--memory`, and says on standard error if it may have been meant otherwise.
pub fn parse_memory(text: &str) -> Result<u64, String> {
    let text = text.trim();
    // Docker's `512m` would be half a byte in a pod, so nobody means that.
    let in_a_pod = quantity(text, 0).ok().filter(|&bytes| bytes >= LEAST_MEANT_AS_BYTES);
    let other_reading = |bytes| {
        format!("Kubernetes reads it as {}: for that, use --limits memory={text}", exact(bytes))
    };
    let bytes = oslimits::parse_size(text).map_err(|error| match in_a_pod {
        Some(bytes) => format!("{error}. {}", other_reading(bytes)),
        None => error.to_string(),
    })?;
    // Kubernetes rounds a fraction of a byte up, and we round it down.
    if let Some(other) = in_a_pod.filter(|other| other.abs_diff(bytes) > 1) {
        log(format_args!("note: --memory {text} is {}. {}.", exact(bytes), other_reading(other)));
    } else if bytes < LEAST_MEANT_AS_BYTES && text.ends_with(|last: char| last.is_ascii_digit()) {
        log(format_args!(
            "note: --memory {text} is {bytes} bytes. For {text} MiB, write {text}Mi."
        ));
    }
    Ok(bytes)
}

/// Parses `2`, `1.5` or Kubernetes's `1500m`. The result is above 0 and, rounded up, fits an `int`.
pub fn parse_cpus(text: &str) -> Result<f64, String> {
    let text = text.trim();
    let (number, parts) = text.strip_suffix('m').map_or((text, 1.0), |n| (n.trim_end(), 1000.0));
    // `parse` alone would also take `inf`, `nan` and `1e3`.
    let is_plain = number.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    let number = number.parse::<f64>().ok().filter(|_| is_plain);
    checked_cpus(number.ok_or("expected a number of CPUs such as 2, 1.5 or 1500m")? / parts)
}

/// Refuses a number of CPUs that no process can be given.
fn checked_cpus(cpus: f64) -> Result<f64, String> {
    if cpus == 0.0 {
        Err("the number of CPUs must be above 0".into())
    } else if cpus > i32::MAX.into() {
        Err(format!("the number of CPUs must be at most {}", i32::MAX))
    } else {
        Ok(cpus)
    }
}

/// Shows a size in MiB where that is readable, as GiB would hide how two readings differ.
fn exact(bytes: u64) -> String {
    if bytes >> 40 == 0 { format!("{} MiB", bytes >> 20) } else { Size(bytes).to_string() }
}

/// A Kubernetes quantity times ten to the power of `decimals`, rounded up as the kubelet does.
fn quantity(text: &str, decimals: i64) -> Result<u64, &'static str> {
    const MALFORMED: &str = "expected a Kubernetes quantity, such as 512Mi, 1800M, 1.5 or 1500m";
    const MOST: u64 = i64::MAX.unsigned_abs();
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let suffix = unsigned.trim_start_matches(|it: char| it.is_ascii_digit() || it == '.');
    let number = &unsigned[..unsigned.len() - suffix.len()];
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if whole.len() + fraction.len() == 0 || fraction.contains('.') {
        return Err(MALFORMED);
    }
    let position = |suffixes: &[&str]| suffixes.iter().position(|known| *known == suffix);
    let binary = position(&["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]).map(|index| index as u32 + 1);
    let decimal = position(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]);
    let written = suffix.strip_prefix(['e', 'E']).and_then(|digits| digits.parse::<i32>().ok());
    let exponent = decimal.map(|index| 3 * (index as i32 - 3)).or(written).or(binary.and(Some(0)));
    let exponent = i64::from(exponent.ok_or(MALFORMED)?) + decimals - fraction.len() as i64;
    if text.starts_with('-') {
        return Ok(0);
    }

    // Multiplies digit by digit, from the last, as a quantity may have any number of digits.
    let mut digits = whole.bytes().chain(fraction.bytes()).rev();
    let (mut sum, mut carry, mut has_remainder) = (0u128, 0u128, false);
    for power in exponent.. {
        let next = digits.next().map(|digit| u128::from(digit - b'0'));
        if next.is_none() && carry == 0 {
            break;
        }
        carry += next.unwrap_or(0) << (10 * binary.unwrap_or(0));
        match u32::try_from(power) {
            Ok(power) => sum += carry % 10 * 10u128.pow(power.min(20)),
            Err(_) => has_remainder |= carry % 10 > 0,
        }
        carry /= 10;
    }
    let amount = u64::try_from(sum + u128::from(has_remainder)).ok().filter(|&it| it <= MOST);
    amount.or(binary.and(Some(MOST))).ok_or("it is too large")
}

#[cfg(test)]
mod tests {
    use super::{parse_cpus, parse_limits, quantity};

    #[test]
    fn cpus_keep_their_fraction_and_fit_an_int() {
        assert_eq!(parse_limits("cpu=1500m").map(|limits| limits.cpus), Ok(Some(1.5)));
        assert!(parse_cpus("2147483647").is_ok() && parse_cpus("2147483647.5").is_err());
    }

    #[test]
    fn quantities_have_kubernetes_values() {
        for (text, expected) in [
            ("512Mi", 536_870_912),
            ("512M", 512_000_000),
            ("1.5Gi", 1_610_612_736),
            ("1.2Gi", 1_288_490_189),
            ("1288490188800m", 1_288_490_189),
            ("129e6", 129_000_000),
            ("1E3", 1000),
            ("1e+3", 1000),
            ("15e-1", 2),
            ("1E", 1_000_000_000_000_000_000),
            ("500m", 1),
            ("+1.k", 1000),
            (".5Ki", 512),
            ("0001n", 1),
            ("1e-2000000000", 1),
            ("0e2000000000", 0),
            ("1.000000000000000000000000000000000000000001", 2),
            ("9Ei", i64::MAX as u64),
        ] {
            assert_eq!(quantity(text, 0), Ok(expected), "{text}");
        }
        assert_eq!(["1500m", "0.0001", "2"].map(|it| quantity(it, 3)), [Ok(1500), Ok(1), Ok(2000)]);
        for text in
            "1K,1ki,1g,1MB,1MiB,1 Gi,1e3Mi,0x10,,.,Mi,1.2.3,1e,1e1.5,+-1,10E,1e99".split(',')
        {
            assert!(quantity(text, 0).is_err(), "{text}");
        }
    }
}
