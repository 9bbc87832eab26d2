"""Writes SmolLM2-135M-Instruct as a GGUF file, without the PyTorch that llama.cpp's converter needs."""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import hf_hub_download


def download(name: str) -> bytes:
    return Path(hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", name)).read_bytes()


config = json.loads(download("config.json"))
tokenizer = json.loads(download("tokenizer.json"))
weights = download("model.safetensors")
heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}

writer = gguf.GGUFWriter(sys.argv[1], "llama")
writer.add_context_length(config["max_position_embeddings"])
writer.add_embedding_length(config["hidden_size"])
writer.add_block_count(config["num_hidden_layers"])
writer.add_feed_forward_length(config["intermediate_size"])
writer.add_head_count(heads["q_proj"])
writer.add_head_count_kv(heads["k_proj"])
writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
writer.add_rope_freq_base(config["rope_theta"])

vocabulary = tokenizer["model"]["vocab"]
tokens = sorted(vocabulary, key=vocabulary.get)
special = {token["content"] for token in tokenizer["added_tokens"]}
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(tokens)
writer.add_token_types(
    [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
)
writer.add_token_merges(
    [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
)
writer.add_bos_token_id(config["bos_token_id"])
writer.add_eos_token_id(config["eos_token_id"])
writer.add_add_bos_token(False)

names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
header_end = 8 + int.from_bytes(weights[:8], "little")
for name, entry in json.loads(weights[8:header_end]).items():
    if name == "__metadata__":
        continue
    start, end = (header_end + offset for offset in entry["data_offsets"])
    # A bfloat16 is the upper half of a float32.
    tensor = (np.frombuffer(weights[start:end], "<u2").astype("<u4") << 16).view("<f4")
    shape = entry["shape"]
    if count := heads.get(name.split(".")[-2]):
        # llama.cpp interleaves the two halves of each head for its rotary embedding.
        tensor = tensor.reshape(count, 2, -1, shape[1]).swapaxes(1, 2)
    kind = gguf.GGMLQuantizationType["Q8_0" if len(shape) > 1 else "F32"]
    packed = gguf.quantize(tensor.reshape(shape), kind)
    writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), packed, raw_dtype=kind)

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
