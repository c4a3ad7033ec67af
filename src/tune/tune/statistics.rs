//! Tells a gain from noise, with few runs and with no assumption about their distribution.
//!
//! Take the ratio of every stock time to every changed time. If the change does nothing, all orders of the runs are
//! equally likely, so the number of ratios below 1 has a known distribution: Mann and Whitney's. The ratio at that
//! distribution's 5% point is therefore a lower bound of the speed-up with 95% confidence (Hodges and Lehmann).

/// A smaller gain is not worth a change, however certain.
pub const LEAST_GAIN: f64 = 1.01;
const DOUBT: f64 = 0.05;

/// `times` is not empty.
pub fn median(times: &[f64]) -> f64 {
    let sorted = sorted(times.to_vec());
    sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
}

pub fn speed_up(stock: &[f64], changed: &[f64]) -> f64 {
    median(stock) / median(changed)
}

/// The longest time over the shortest.
pub fn spread(times: &[f64]) -> f64 {
    let sorted = sorted(times.to_vec());
    sorted[sorted.len() - 1] / sorted[0]
}

pub fn is_faster(stock: &[f64], changed: &[f64]) -> bool {
    least_speed_up(stock, changed).is_some_and(|least| least > LEAST_GAIN)
}

/// Absent if there are too few runs to bound it.
fn least_speed_up(stock: &[f64], changed: &[f64]) -> Option<f64> {
    let ratios = sorted(stock.iter().flat_map(|before| changed.iter().map(move |after| before / after)).collect());
    let orders = orders(stock.len(), changed.len());
    let (mut allowed, mut rank) = (DOUBT * orders.iter().sum::<f64>(), None);
    for (inversions, count) in orders.into_iter().enumerate() {
        allowed -= count;
        if allowed < 0.0 {
            break;
        }
        rank = Some(inversions);
    }
    Some(ratios[rank?])
}

/// For each number of inversions, the ways to merge `m` things with `n`: a Gaussian binomial's coefficients.
fn orders(m: usize, n: usize) -> Vec<f64> {
    let mut counts = vec![0.0; m * n + 1];
    counts[0] = 1.0;
    for i in 1..=m {
        // Multiplies by (1 - q^(n + i)) / (1 - q^i).
        (n + i..counts.len()).rev().for_each(|k| counts[k] -= counts[k - n - i]);
        (i..counts.len()).for_each(|k| counts[k] += counts[k - i]);
    }
    counts
}

fn sorted(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_by(f64::total_cmp);
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bound_is_at_the_critical_value_of_published_tables() {
        // One-sided, 5%: U is at most 0 for 3 and 3 runs, 4 for 5 and 5, 7 for 6 and 6, and 27 for 10 and 10.
        for (runs, critical) in [(3, 0), (5, 4), (6, 7), (10, 27)] {
            let stock: Vec<_> = (0..runs).map(|run| 2f64.powi(run)).collect();
            let changed: Vec<_> = (0..runs).map(|run| 0.5f64.powi(run * runs)).collect();
            assert_eq!(least_speed_up(&stock, &changed), Some(2f64.powi(critical)), "{runs} runs");
        }
        assert_eq!(least_speed_up(&[9.0, 9.0], &[1.0, 1.0]), None);
    }

    #[test]
    fn one_disturbed_run_neither_hides_a_gain_nor_makes_one() {
        assert!(is_faster(&[105.0; 6], &[100.0, 100.0, 100.0, 100.0, 100.0, 900.0]));
        assert!(!is_faster(&[100.0, 100.0, 100.0, 100.0, 100.0, 900.0], &[100.0; 6]));
    }

    #[test]
    fn noise_seldom_passes_for_a_gain_and_a_clear_gain_always_does() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut kept = |gain: f64| {
            let mut runs = |time: f64| [(); 6].map(|()| time * (1.0 + 0.1 * random.f64()));
            (0..1000).filter(|_| is_faster(&runs(gain), &runs(1.0))).count()
        };
        assert!(kept(1.0) < 30);
        assert!(kept(0.97) < 5);
        assert_eq!(kept(1.15), 1000);
    }
}
