//! GELU and softmax with vector instructions. candle's own take one number at a time, and a
//! quarter of a model's time.

use candle_core::{CpuStorage, InplaceOp1, Layout, Module, Result, Tensor, bail};
use candle_nn::Activation;
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{Gelu, Softmax};

/// Changes each run along a tensor's last dimension, in place.
struct EachRow(fn(&mut [f32]));

pub(super) fn activate(activation: Activation, states: Tensor) -> Result<Tensor> {
    match activation {
        Activation::Gelu => each_row(states, |row| Gelu {}.map_mut(row)),
        other => other.forward(&states),
    }
}

pub(super) fn softmax(scores: Tensor) -> Result<Tensor> {
    each_row(scores, |row| {
        Softmax::new_mut(row).dispatch();
    })
}

/// `tensor` must share its storage with no other.
fn each_row(tensor: Tensor, change: fn(&mut [f32])) -> Result<Tensor> {
    tensor.inplace_op1(&EachRow(change)).map(|()| tensor)
}

impl InplaceOp1 for EachRow {
    fn name(&self) -> &'static str {
        "each-row"
    }

    fn cpu_fwd(&self, storage: &mut CpuStorage, layout: &Layout) -> Result<()> {
        let (CpuStorage::F32(values), Some((start, end)), Some(&width @ 1..)) =
            (storage, layout.contiguous_offsets(), layout.dims().last())
        else {
            bail!("expected contiguous rows of 32-bit floats")
        };
        values[start..end].chunks_mut(width).for_each(self.0);
        Ok(())
    }
}
