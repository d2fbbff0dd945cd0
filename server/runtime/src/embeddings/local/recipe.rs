//! What a sentence-transformers model does around its encoder: length, pooling and normalisation.

use std::collections::HashMap;

use candle_core::Tensor;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::files::{Fault, Files};
use crate::embeddings::outcome::Purpose;

/// Room for the special tokens and a word.
const MIN_TOKENS: usize = 4;

/// Each pooling's name, and its flag in the older form of the config, in the order of joining.
const POOLINGS: [(Pooling, &str, &str); 5] = [
    (Pooling::First, "cls", "pooling_mode_cls_token"),
    (Pooling::Max, "max", "pooling_mode_max_tokens"),
    (Pooling::Mean, "mean", "pooling_mode_mean_tokens"),
    (Pooling::MeanSqrtLength, "mean_sqrt_len_tokens", "pooling_mode_mean_sqrt_len_tokens"),
    (Pooling::Last, "lasttoken", "pooling_mode_lasttoken"),
];

pub(super) struct Recipe {
    /// Longer texts are cut here, special tokens included.
    pub max_tokens: usize,
    lower_case: bool,
    query_prompt: String,
    document_prompt: String,
    /// Whether the prompt's tokens count towards the vector.
    pub pools_prompt: bool,
    poolings: Vec<Pooling>,
    normalize: bool,
}

#[derive(Clone, Copy)]
enum Pooling {
    First,
    Max,
    Mean,
    MeanSqrtLength,
    Last,
}

#[derive(Deserialize)]
struct Module {
    path: String,
    #[serde(rename = "type")]
    class: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SentenceConfig {
    max_seq_length: Option<usize>,
    do_lower_case: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TokenizerConfig {
    /// 1e30 stands for no limit.
    model_max_length: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Prompts {
    prompts: HashMap<String, Option<String>>,
    default_prompt_name: Option<String>,
}

impl Recipe {
    /// A plain transformer gets mean pooling, as it does in sentence-transformers.
    pub async fn read(files: &Files<'_>, encoder_tokens: usize) -> Result<Self, Fault> {
        let (mut poolings, mut normalize) = (vec![Pooling::Mean], false);
        let mut pools_prompt = true;
        for module in files.json::<Vec<Module>>("modules.json").await?.unwrap_or_default() {
            match module.class.rsplit('.').next().unwrap_or_default() {
                "Transformer" => {}
                "Pooling" => {
                    let file = format!("{}/config.json", module.path);
                    let config = files.required_json(&file).await?;
                    poolings = read_poolings(&config)?;
                    pools_prompt = config.get("include_prompt") != Some(&Value::Bool(false));
                }
                "Normalize" => normalize = true,
                other => return Err(format!("its {other} module is not supported").into()),
            }
        }
        let sentence: SentenceConfig =
            files.json("sentence_bert_config.json").await?.unwrap_or_default();
        let stated_tokens = match sentence.max_seq_length {
            Some(tokens) => Some(tokens),
            None => {
                let tokenizer: TokenizerConfig =
                    files.json("tokenizer_config.json").await?.unwrap_or_default();
                tokenizer.model_max_length.map(|tokens| tokens as usize)
            }
        };
        let max_tokens = stated_tokens.map_or(encoder_tokens, |tokens| tokens.min(encoder_tokens));
        if max_tokens < MIN_TOKENS {
            return Err(format!("its length of {max_tokens} tokens leaves no room for text").into());
        }
        let Prompts { prompts, default_prompt_name } =
            files.json("config_sentence_transformers.json").await?.unwrap_or_default();
        // These are the names that sentence-transformers looks for, in its order.
        let prompt = |names: &[&str]| {
            let named = || names.iter().filter_map(|name| prompts.get(*name)?.clone());
            let default = || prompts.get(default_prompt_name.as_ref()?)?.clone();
            let found = named().find(|prompt| !prompt.is_empty()).or_else(|| named().next());
            found.or_else(default).unwrap_or_default()
        };
        Ok(Self {
            max_tokens,
            lower_case: sentence.do_lower_case,
            query_prompt: prompt(&["query"]),
            document_prompt: prompt(&["document", "passage", "corpus"]),
            pools_prompt,
            poolings,
            normalize,
        })
    }

    /// What the model was trained to find before such a text.
    pub fn prompt(&self, purpose: Purpose) -> &str {
        match purpose {
            Purpose::Query => &self.query_prompt,
            Purpose::Document => &self.document_prompt,
        }
    }

    /// The text as the tokenizer is to see it.
    pub fn prepare(&self, text: &str) -> String {
        if self.lower_case { text.trim().to_lowercase() } else { text.trim().to_owned() }
    }

    /// Reduces one text's token states, a row each, to its vector. The first `unpooled` are left out.
    pub fn pool(&self, all: &Tensor, unpooled: usize) -> candle_core::Result<Vec<f32>> {
        let tokens = all.dim(0)?.saturating_sub(unpooled).max(1);
        let states = all.narrow(0, all.dim(0)?.saturating_sub(tokens), tokens)?;
        let mut vector = Vec::new();
        for pooling in &self.poolings {
            let pooled = match pooling {
                Pooling::First => all.get(0)?,
                Pooling::Max => states.max(0)?,
                Pooling::Mean => states.mean(0)?,
                Pooling::MeanSqrtLength => (states.sum(0)? / (tokens as f64).sqrt())?,
                Pooling::Last => states.get(tokens.saturating_sub(1))?,
            };
            vector.extend(pooled.to_vec1::<f32>()?);
        }
        if self.normalize {
            let norm = vector.iter().map(|value| value * value).sum::<f32>().sqrt().max(1e-12);
            vector.iter_mut().for_each(|value| *value /= norm);
        }
        Ok(vector)
    }
}

fn read_poolings(config: &Map<String, Value>) -> Result<Vec<Pooling>, Fault> {
    let is_on = |flag: &str| config.get(flag) == Some(&Value::Bool(true));
    let names: Vec<&str> = match config.get("pooling_mode") {
        Some(Value::String(name)) => vec![name],
        Some(Value::Array(names)) => names.iter().filter_map(Value::as_str).collect(),
        _ if is_on("pooling_mode_weightedmean_tokens") => vec!["weightedmean"],
        _ => POOLINGS.iter().filter(|(.., flag)| is_on(flag)).map(|(_, name, _)| *name).collect(),
    };
    if names.is_empty() {
        return Err("its pooling config names no pooling".into());
    }
    let find = |name: &str| match POOLINGS.iter().find(|(_, known, _)| *known == name) {
        Some((pooling, ..)) => Ok(*pooling),
        None => Err(format!("its pooling `{name}` is not supported").into()),
    };
    names.into_iter().map(find).collect()
}
