//! A sentence-transformers model, run in process with candle.

mod encoder;
mod files;
mod kernels;
mod recipe;

use std::fmt;
use std::sync::Arc;

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use tokenizers::{Tokenizer, TruncationParams};
use tokio::sync::OnceCell;

use super::outcome::{Embedded, EmbeddingError, Purpose};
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

    /// The texts follow the model's own prompt for a purpose, if one is given.
    pub async fn embed(
        &self,
        prompted: Option<Purpose>,
        texts: Vec<String>,
    ) -> Result<Vec<Embedded>, EmbeddingError> {
        let run = async {
            // A task of its own lets a long download outlive the call that started it.
            let shared = Arc::clone(&self.0);
            let load = async move { shared.model.get_or_try_init(|| shared.load()).await.cloned() };
            let model = tokio::spawn(load).await??;
            tokio::task::spawn_blocking(move || {
                model.threads.install(|| model.embed(prompted, &texts))
            })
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
            // One token more than is kept shows that a text is cut.
            let truncation =
                TruncationParams { max_length: recipe.max_tokens + 1, ..Default::default() };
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
    fn embed(&self, prompted: Option<Purpose>, texts: &[String]) -> Result<Vec<Embedded>, Fault> {
        let prompt = prompted.map_or("", |purpose| self.recipe.prompt(purpose));
        let tokenized = texts.par_iter().map(|text| self.tokenize(&format!("{prompt}{text}")));
        let (tokens, cuts): (Vec<_>, Vec<_>) = tokenized.collect::<Result<_, _>>()?;
        let unpooled = match self.recipe.pools_prompt || prompt.is_empty() {
            true => 0,
            // Its last token is the one that ends every text.
            false => self.tokenize(prompt)?.0.len().saturating_sub(1),
        };
        let run = |pack: &[Vec<u32>]| -> candle_core::Result<Vec<Vec<f32>>> {
            let pool = |states: &Tensor| self.recipe.pool(states, unpooled);
            self.encoder.forward(pack)?.iter().map(pool).collect()
        };
        let packs = packs(&tokens, self.threads.current_num_threads());
        let packs: Vec<_> = packs.into_par_iter().map(run).collect::<Result<_, _>>()?;
        let embedded = |(values, cut_at_tokens): (Vec<f32>, _)| Embedded {
            vector: values.into(),
            cut_at_tokens,
        };
        Ok(packs.into_iter().flatten().zip(cuts).map(embedded).collect())
    }

    /// A text's tokens, and their number if it had more.
    fn tokenize(&self, text: &str) -> Result<(Vec<u32>, Option<usize>), Fault> {
        let encoding = self.tokenizer.encode_fast(self.recipe.prepare(text), true)?;
        let (mut tokens, most) = (encoding.get_ids().to_vec(), self.recipe.max_tokens);
        let last_word =
            encoding.get_special_tokens_mask().iter().rposition(|special| *special == 0);
        let cut_at = last_word.filter(|_| tokens.len() > most).map(|place| {
            tokens.remove(place);
            most
        });
        Ok((tokens, cut_at))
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
