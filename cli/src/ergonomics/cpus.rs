//! CPU counts as Kubernetes and Docker users type them.

/// Parses `2`, `1.5` or `1500m`.
pub fn parse_cpus(text: &str) -> Result<f64, String> {
    let text = text.trim();
    let (number, per_cpu) = text.strip_suffix('m').map_or((text, 1.0), |number| (number, 1000.0));
    let is_plain = number.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    let number = number.parse::<f64>().ok().filter(|_| is_plain);
    match number.ok_or("expected a number of CPUs such as 2, 1.5 or 1500m")? / per_cpu {
        0.0 => Err("the number of CPUs must be above 0".into()),
        cpus if cpus > i32::MAX.into() => Err("the number of CPUs is too large".into()),
        cpus => Ok(cpus),
    }
}
