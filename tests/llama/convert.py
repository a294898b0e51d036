"""Turn SmolLM2, as Hugging Face publishes it, into a GGUF file, without torch."""

import json
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401 (teaches numpy bfloat16, the type of the weights)
import numpy as np
from safetensors.numpy import load_file


def convert(model_folder, out_path):
    folder = Path(model_folder)
    config, tokenizer, tokenizer_config = (
        json.loads((folder / f"{name}.json").read_bytes())
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    writer = gguf.GGUFWriter(out_path, "llama")
    _add_shape(writer, config)
    _add_tokenizer(writer, config, tokenizer)
    writer.add_chat_template(tokenizer_config["chat_template"])
    _add_weights(writer, config, load_file(folder / "model.safetensors"))
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()


def _add_shape(writer, config):
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _add_tokenizer(writer, config, tokenizer):
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)  # The chat template already opens with it.


def _add_weights(writer, config, weights):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in weights.items():
        if name.endswith("q_proj.weight"):
            tensor = _interleave(tensor, config["num_attention_heads"])
        elif name.endswith("k_proj.weight"):
            tensor = _interleave(tensor, config["num_key_value_heads"])
        dtype = np.float32 if tensor.ndim == 1 else np.float16  # llama.cpp wants 32-bit norms.
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), tensor.astype(dtype))


def _interleave(tensor, heads):
    """Hugging Face rotates a head's two halves together; llama.cpp rotates adjacent rows."""
    return tensor.reshape(heads, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
