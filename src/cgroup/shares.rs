//! From a v2 weight of 1..=10000 back to the shares of 2..=262144 that a container runtime was given.

pub const PER_CPU: u64 = 1024;
pub const DEFAULT_WEIGHT: u64 = 100;
const MOST_WEIGHT: u64 = 10_000;
const MOST_SHARES: u64 = 262_144;

/// Undoes the straight line of older runtimes, as the JDKs that count shares do. That loses
/// precision, so above one CPU the result is rounded to whole CPUs.
pub fn by_linear_formula(weight: u64) -> u64 {
    let shares = ((MOST_SHARES - 2) * weight.clamp(1, MOST_WEIGHT) - 1) / (MOST_WEIGHT - 1) + 2;
    if shares <= PER_CPU { shares } else { (shares + PER_CPU / 2 - 1) / PER_CPU * PER_CPU }
}

/// Undoes the curve of runc 1.3.2 and crun 1.23: the weight is `10^((L² + 125 L - 126) / 612)`,
/// rounded up, where `L` is the binary logarithm of the shares.
///
/// Many numbers of shares give the same weight. Bisection finds the roundest of them first.
pub fn by_current_formula(weight: u64) -> u64 {
    let weight = weight.clamp(1, MOST_WEIGHT);
    // The 1e-12 absorbs rounding errors at the three points where the curve is a whole number.
    let exponent_of = |weight| log2(weight) / core::f64::consts::LOG2_10 + 1e-12;
    let (above, at_most) = (exponent_of(weight - 1), exponent_of(weight));
    let (mut low, mut high) = (0, 2 * MOST_SHARES);
    loop {
        let middle = (low + high) / 2;
        let l = log2(middle);
        let exponent = (l * l + 125.0 * l - 126.0) / 612.0;
        if exponent > at_most {
            high = middle;
        } else if exponent <= above && weight > 1 && middle > low {
            low = middle;
        } else {
            return middle;
        }
    }
}

/// `core` has no logarithm of its own. Each squaring of the mantissa yields one more bit.
fn log2(number: u64) -> f64 {
    let whole = number.checked_ilog2().unwrap_or(0);
    let (mut result, mut mantissa) = (f64::from(whole), number as f64 / (1u64 << whole) as f64);
    let mut bit = 1.0;
    while mantissa > 1.0 && bit > f64::EPSILON {
        (mantissa, bit) = (mantissa * mantissa, bit / 2.0);
        if mantissa >= 2.0 {
            mantissa /= 2.0;
            result += bit;
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_weight_leads_back_to_shares_that_give_it() {
        for weight in 1..=MOST_WEIGHT {
            let l = (by_current_formula(weight) as f64).log2();
            let again = 10f64.powf((l * l + 125.0 * l) / 612.0 - 7.0 / 34.0);
            assert_eq!((again - 1e-9).ceil() as u64, weight);
        }
    }

    #[test]
    fn round_requests_come_back_exactly() {
        let weights = [1, 35, 59, 100, 174, 303, 532, 10_000];
        assert_eq!(weights.map(by_current_formula), [2, 256, 512, 1024, 2048, 4096, 8192, 262_144]);
    }
}
