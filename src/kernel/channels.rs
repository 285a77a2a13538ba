//! Reductions and element-wise passes over `[rows, channels]`, for batch norm and the gradients of biases.

use rayon::prelude::*;

/// The rows in one thread's task. It is fixed, so that the thread count changes no sum.
const ROWS_PER_TASK: usize = 256;

/// For each channel, the sum over the rows of `term(value, other, parameter)`.
/// `other` has the shape of `values`, and `parameters` has a value for each channel.
pub fn sum_rows(
    values: &[f32],
    other: &[f32],
    parameters: &[f32],
    term: impl Fn(f32, f32, f32) -> f32 + Sync,
) -> Vec<f32> {
    let channel_count = parameters.len();
    let sum_task = |(values, other): (&[f32], &[f32])| {
        let mut sums = vec![0.0; channel_count];
        for (row, other_row) in values.chunks(channel_count).zip(other.chunks(channel_count)) {
            for (((sum, &value), &other), &parameter) in sums.iter_mut().zip(row).zip(other_row).zip(parameters) {
                *sum += term(value, other, parameter);
            }
        }
        sums
    };
    let task_length = ROWS_PER_TASK * channel_count;
    let tasks = values.par_chunks(task_length).zip(other.par_chunks(task_length));
    let partial_sums: Vec<_> = tasks.with_min_len(count_tasks_per_thread(task_length)).map(sum_task).collect();
    let sum_channel = |channel: usize| partial_sums.iter().map(|sums| f64::from(sums[channel])).sum::<f64>() as f32;
    (0..channel_count).map(sum_channel).collect()
}

/// `values * scale + other * other_scale + shift`, with coefficients for each channel, and then a ReLU if `has_relu`.
pub fn combine_channels(
    values: &[f32],
    other: &[f32],
    [scale, other_scale, shift]: [&[f32]; 3],
    has_relu: bool,
) -> Vec<f32> {
    let channel_count = scale.len();
    let floor = if has_relu { 0.0 } else { f32::NEG_INFINITY };
    let mut output = vec![0.0; values.len()];
    let rows =
        output.par_chunks_mut(channel_count).zip(values.par_chunks(channel_count)).zip(other.par_chunks(channel_count));
    rows.with_min_len(count_tasks_per_thread(channel_count)).for_each(|((output, row), other_row)| {
        let coefficients = scale.iter().zip(other_scale).zip(shift);
        for (((output, value), other), ((scale, other_scale), shift)) in
            output.iter_mut().zip(row).zip(other_row).zip(coefficients)
        {
            let result = value * scale + other * other_scale + shift;
            // Unlike `max`, this keeps a NaN.
            *output = if result < floor { floor } else { result };
        }
    });
    output
}

/// Zeroes the gradient wherever a ReLU's `output` is not positive.
pub fn mask_relu_gradient(gradient: &mut [f32], output: &[f32]) {
    let tasks = gradient.par_chunks_mut(MIN_VALUES_PER_THREAD).zip(output.par_chunks(MIN_VALUES_PER_THREAD));
    tasks.for_each(|(gradient, output)| {
        for (gradient, &output) in gradient.iter_mut().zip(output) {
            *gradient = if output > 0.0 { *gradient } else { 0.0 };
        }
    });
}

/// A pass over fewer values than this ends before another thread has woken.
const MIN_VALUES_PER_THREAD: usize = 1 << 16;

fn count_tasks_per_thread(task_length: usize) -> usize {
    MIN_VALUES_PER_THREAD.div_ceil(task_length)
}
