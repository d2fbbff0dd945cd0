//! A sentence-transformers model, run in process with candle.

mod encoder;
mod files;
mod kernels;
mod recipe;

use std::fmt;
use std::sync::Arc;

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use pgvector::Vector;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use tokenizers::{Tokenizer, TruncationParams};
use tokio::sync::OnceCell;

use super::outcome::EmbeddingError;
use encoder::Encoder;
use files::{Fault, Files, Hub};
use recipe::Recipe;

/// Short texts are run together up to this many tokens, which keeps the matrix products efficient.
const PACK_TOKENS: usize = 256;

/// A model that is fetched and loaded on first use.
pub(super) struct LocalModel(Arc<Shared>);

struct Shared {
    name: String,
    hub: Hub,
    model: OnceCell<Arc<Model>>,
}

struct Model {
    tokenizer: Tokenizer,
    encoder: Encoder,
    recipe: Recipe,
    /// A thread for each core. Each runs whole texts, which is quicker than sharing each product.
    threads: ThreadPool,
}

impl LocalModel {
    /// `name` is a folder or a Hugging Face name.
    pub fn new(name: String, variable: &dyn Fn(&str) -> Option<String>) -> Self {
        Self(Arc::new(Shared { name, hub: Hub::new(variable), model: OnceCell::new() }))
    }

    pub async fn embed(&self, texts: Vec<String>) -> Result<Vec<Vector>, EmbeddingError> {
        let run = async {
            // A task of its own lets a long download outlive the call that started it.
            let shared = Arc::clone(&self.0);
            let load = async move { shared.model.get_or_try_init(|| shared.load()).await.cloned() };
            let model = tokio::spawn(load).await??;
            tokio::task::spawn_blocking(move || model.threads.install(|| model.embed(&texts)))
                .await?
        };
        run.await.map_err(|fault| EmbeddingError(format!("local model `{}`: {fault}", self.0.name)))
    }
}

impl fmt::Display for LocalModel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}, in process", self.0.name)
    }
}

impl Shared {
    async fn load(&self) -> Result<Arc<Model>, Fault> {
        let files = Files::open(&self.name, &self.hub).await?;
        // The small files come first, so that an unsupported model is refused before its weights arrive.
        let config: encoder::Config = files.required_json("config.json").await?;
        let recipe = Recipe::read(&files, config.max_tokens()).await?;
        let tokenizer = files.required("tokenizer.json").await?;
        let weights = files.required("model.safetensors").await?;
        let build = move || -> Result<_, Fault> {
            let mut tokenizer = Tokenizer::from_file(tokenizer)?;
            let truncation =
                TruncationParams { max_length: recipe.max_tokens, ..Default::default() };
            tokenizer.with_padding(None).with_truncation(Some(truncation))?;
            let weights = std::fs::read(weights)?;
            let weights = VarBuilder::from_buffered_safetensors(weights, DType::F32, &Device::Cpu)?;
            let encoder = Encoder::load(&config, weights)?;
            let cores = std::thread::available_parallelism()?.get();
            let threads = ThreadPoolBuilder::new().num_threads(cores).build()?;
            Ok(Arc::new(Model { tokenizer, encoder, recipe, threads }))
        };
        tokio::task::spawn_blocking(build).await?
    }
}

impl Model {
    fn embed(&self, texts: &[String]) -> Result<Vec<Vector>, Fault> {
        let tokenize = |text: &String| -> Result<Vec<u32>, Fault> {
            let encoding = self.tokenizer.encode_fast(self.recipe.prepare(text), true)?;
            Ok(encoding.get_ids().to_vec())
        };
        let tokens: Vec<Vec<u32>> = texts.par_iter().map(tokenize).collect::<Result<_, _>>()?;
        let run = |pack: &[Vec<u32>]| -> candle_core::Result<Vec<Vector>> {
            let pool = |states: &Tensor| self.recipe.pool(states).map(Vector::from);
            self.encoder.forward(pack)?.iter().map(pool).collect()
        };
        let packs = packs(&tokens, self.threads.current_num_threads());
        let packs: Vec<_> = packs.into_par_iter().map(run).collect::<Result<_, _>>()?;
        Ok(packs.into_iter().flatten().collect())
    }
}

/// Cuts the texts into even runs of up to about [`PACK_TOKENS`], as many for each thread.
fn packs(texts: &[Vec<u32>], threads: usize) -> Vec<&[Vec<u32>]> {
    let total = texts.iter().map(Vec::len).sum::<usize>().max(1);
    let count = total.div_ceil(PACK_TOKENS).next_multiple_of(threads);
    let mut tokens = 0;
    let is_last = |text: &Vec<u32>| {
        let pack = tokens * count / total;
        tokens += text.len();
        tokens * count / total > pack
    };
    texts.split_inclusive(is_last).collect()
}
