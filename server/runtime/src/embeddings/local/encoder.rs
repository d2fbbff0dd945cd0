//! The transformer encoder of BERT, RoBERTa and MPNet.
//!
//! candle-transformers pads each batch and masks the padding, at more cost than the attention
//! itself. Here texts lie end to end: the dense layers see one matrix, and attention runs per text.

use candle_core::{Device, Module, Result, Tensor};
use candle_nn::{
    Activation, Embedding, LayerNorm, Linear, VarBuilder, embedding, layer_norm, linear,
};
use serde::Deserialize;

use super::kernels::{activate, softmax};

/// MPNet's bias tells this many distances apart, half of them on each side.
const DISTANCE_BUCKETS: usize = 32;
const MAX_DISTANCE: f32 = 128.0;

/// The model's `config.json`.
#[derive(Deserialize)]
pub(super) struct Config {
    model_type: Family,
    vocab_size: usize,
    hidden_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: std::num::NonZeroUsize,
    intermediate_size: usize,
    hidden_act: Activation,
    max_position_embeddings: usize,
    layer_norm_eps: f64,
    /// Read so that any other kind is refused.
    #[serde(default, rename = "position_embedding_type")]
    _positions: Positions,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Family {
    Bert,
    #[serde(alias = "xlm-roberta", alias = "camembert")]
    Roberta,
    Mpnet,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Positions {
    #[default]
    Absolute,
}

impl Config {
    /// The longest text that the encoder has positions for.
    pub fn max_tokens(&self) -> usize {
        self.max_position_embeddings.saturating_sub(self.first_position())
    }

    /// RoBERTa and MPNet keep the positions up to their padding token's for padding.
    fn first_position(&self) -> usize {
        if self.model_type == Family::Bert { 0 } else { 2 }
    }
}

pub(super) struct Encoder {
    words: Embedding,
    /// A row for each usable position, with the first token type's embedding added in.
    positions: Tensor,
    norm: LayerNorm,
    /// MPNet's bias for each head and pair of positions.
    distance_bias: Option<Tensor>,
    layers: Vec<Layer>,
}

struct Layer {
    heads: usize,
    query: Linear,
    key: Linear,
    value: Linear,
    attention_output: Linear,
    attention_norm: LayerNorm,
    intermediate: Linear,
    activation: Activation,
    output: Linear,
    output_norm: LayerNorm,
}

impl Encoder {
    pub fn load(config: &Config, weights: VarBuilder) -> Result<Self> {
        // A checkpoint saved with a task's head keeps the encoder under the family's name.
        let mut nested = ["bert", "roberta", "mpnet"].into_iter().map(|family| weights.pp(family));
        let weights = nested
            .find(|weights| weights.contains_tensor("embeddings.word_embeddings.weight"))
            .unwrap_or(weights.clone());
        let (input, width) = (weights.pp("embeddings"), config.hidden_size);
        let mut positions = input
            .get((config.max_position_embeddings, width), "position_embeddings.weight")?
            .narrow(0, config.first_position(), config.max_tokens())?;
        let mut distance_bias = None;
        if config.model_type == Family::Mpnet {
            let name = "encoder.relative_attention_bias.weight";
            let buckets =
                weights.get((DISTANCE_BUCKETS, config.num_attention_heads.get()), name)?;
            distance_bias = Some(bias_by_position(&buckets, config.max_tokens())?);
        } else {
            let first_type = input.get_unchecked("token_type_embeddings.weight")?.get(0)?;
            positions = positions.broadcast_add(&first_type)?;
        }
        let layer = |index| Layer::load(config, weights.pp(format!("encoder.layer.{index}")));
        Ok(Self {
            words: embedding(config.vocab_size, width, input.pp("word_embeddings"))?,
            positions,
            norm: layer_norm(width, config.layer_norm_eps, input.pp("LayerNorm"))?,
            distance_bias,
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_>>()?,
        })
    }

    /// For each text, the last layer's state of each of its tokens.
    pub fn forward(&self, texts: &[Vec<u32>]) -> Result<Vec<Tensor>> {
        let (mut spans, mut positions, mut start) = (Vec::new(), Vec::new(), 0);
        for text in texts {
            spans.push((start, text.len()));
            positions.push(self.positions.narrow(0, 0, text.len())?);
            start += text.len();
        }
        let words = self.words.forward(&Tensor::new(texts.concat(), &Device::Cpu)?)?;
        let mut states = self.norm.forward(&(words + Tensor::cat(&positions, 0)?)?)?;
        for layer in &self.layers {
            states = layer.forward(&states, &spans, self.distance_bias.as_ref())?;
        }
        spans.iter().map(|&(start, length)| states.narrow(0, start, length)).collect()
    }
}

impl Layer {
    fn load(config: &Config, weights: VarBuilder) -> Result<Self> {
        let [query, key, value, output, norm] = match config.model_type {
            Family::Mpnet => ["attn.q", "attn.k", "attn.v", "attn.o", "LayerNorm"],
            _ => ["self.query", "self.key", "self.value", "output.dense", "output.LayerNorm"],
        };
        let (width, inner, epsilon) =
            (config.hidden_size, config.intermediate_size, config.layer_norm_eps);
        let attention = weights.pp("attention");
        let square = |name| linear(width, width, attention.pp(name));
        Ok(Self {
            heads: config.num_attention_heads.get(),
            query: square(query)?,
            key: square(key)?,
            value: square(value)?,
            attention_output: square(output)?,
            attention_norm: layer_norm(width, epsilon, attention.pp(norm))?,
            intermediate: linear(width, inner, weights.pp("intermediate.dense"))?,
            activation: config.hidden_act,
            output: linear(inner, width, weights.pp("output.dense"))?,
            output_norm: layer_norm(width, epsilon, weights.pp("output.LayerNorm"))?,
        })
    }

    fn forward(
        &self,
        states: &Tensor,
        spans: &[(usize, usize)],
        bias: Option<&Tensor>,
    ) -> Result<Tensor> {
        let head_width = states.dim(1)? / self.heads;
        let queries = (self.query.forward(states)? / (head_width as f64).sqrt())?;
        let (keys, values) = (self.key.forward(states)?, self.value.forward(states)?);
        let attend = |&(start, length): &(usize, usize)| {
            let by_head = |all: &Tensor| {
                all.narrow(0, start, length)?
                    .reshape((length, self.heads, head_width))?
                    .transpose(0, 1)
            };
            let mut scores = by_head(&queries)?.matmul(&by_head(&keys)?.t()?)?;
            if let Some(bias) = bias {
                scores = (scores + bias.narrow(1, 0, length)?.narrow(2, 0, length)?)?;
            }
            softmax(scores)?.matmul(&by_head(&values)?)?.transpose(0, 1)?.flatten_from(1)
        };
        let attended = Tensor::cat(&spans.iter().map(attend).collect::<Result<Vec<_>>>()?, 0)?;
        let states =
            self.attention_norm.forward(&(self.attention_output.forward(&attended)? + states)?)?;
        let inner = activate(self.activation, self.intermediate.forward(&states)?)?;
        self.output_norm.forward(&(self.output.forward(&inner)? + states)?)
    }
}

/// Spreads the bias of each bucket and head into one of shape (head, from, to).
fn bias_by_position(buckets: &Tensor, tokens: usize) -> Result<Tensor> {
    let (side, exact) = (DISTANCE_BUCKETS / 2, DISTANCE_BUCKETS / 4);
    // Near distances have a bucket each; far ones share buckets that grow logarithmically.
    let bucket = |from: usize, to: usize| {
        let distance = from.abs_diff(to);
        let scale = (distance as f32 / exact as f32).log2() / (MAX_DISTANCE / exact as f32).log2();
        let far = (exact + (scale * (side - exact) as f32) as usize).min(side - 1);
        (if distance < exact { distance } else { far } + if to > from { side } else { 0 }) as u32
    };
    let pairs = (0..tokens).flat_map(|from| (0..tokens).map(move |to| bucket(from, to)));
    let chosen = buckets.index_select(&Tensor::from_iter(pairs, &Device::Cpu)?, 0)?;
    chosen.t()?.contiguous()?.reshape(((), tokens, tokens))
}
