//! Gives samples with no data their neighbours' heights.

/// Fills each NaN with the mean of its known neighbours, ring by ring inwards. At least one sample is known.
pub(super) fn fill(samples: &mut [f32], columns: usize) {
    let (len, rows) = (samples.len(), samples.len() / columns);
    let neighbours = |index: usize| {
        let (column, row) = (index % columns, index / columns);
        let near = |place: usize, count: usize| place.saturating_sub(1)..(place + 2).min(count);
        near(row, rows).flat_map(move |row| near(column, columns).map(move |column| row * columns + column))
    };
    let is_at_edge =
        |&index: &usize| samples[index].is_nan() && neighbours(index).any(|other| !samples[other].is_nan());
    let mut ring: Vec<usize> = (0..len).filter(is_at_edge).collect();
    while !ring.is_empty() {
        let mean = |&index: &usize| {
            let known = neighbours(index).map(|other| samples[other]).filter(|height| !height.is_nan());
            let (sum, count) = known.fold((0.0, 0.0), |(sum, count), height| (sum + height, count + 1.0));
            sum / count
        };
        let means: Vec<f32> = ring.iter().map(mean).collect();
        ring.iter().zip(means).for_each(|(&index, mean)| samples[index] = mean);
        ring = ring.into_iter().flat_map(neighbours).filter(|&index| samples[index].is_nan()).collect();
        ring.sort_unstable();
        ring.dedup();
    }
}
