"""Six PyTorch jobs with random weights. Seed `random` and PyTorch, and each gives one number."""

import random
from collections.abc import Callable
from typing import Any

import torch
import transformers
from torchvision import models

VOCABULARY = 30000


def train(model: Any, steps: int, next_loss: Callable[[], Any]) -> float:
    optimizer = torch.optim.AdamW(model.parameters())
    for _ in range(steps):
        with torch.autocast("cuda", torch.bfloat16):
            loss = next_loss()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    return float(loss.item())


def random_text(rows: int, lengths: tuple[int, int]) -> Any:
    return torch.randint(VOCABULARY, (rows, random.randint(*lengths)))


def language_loss(model: Any, text: Any) -> Any:
    return model(text, labels=text).loss


def resnet50_train() -> float:
    """The same shapes in every step."""
    model = models.resnet50()
    return train(model, 5, lambda: model(torch.randn(64, 3, 224, 224)).float().square().mean())


def gpt2_varlen_train() -> float:
    """Another length in every step."""
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config())
    return train(model, 12, lambda: language_loss(model, random_text(8, (64, 1024))))


def bert_checkpointed_train() -> float:
    """Another batch and length in every step, and activations that are made twice."""
    model = transformers.BertForMaskedLM(transformers.BertConfig())
    model.gradient_checkpointing_enable()
    model.train()
    return train(
        model, 8, lambda: language_loss(model, random_text(random.randint(8, 48), (32, 512)))
    )


def llama_generate() -> float:
    """A cache of keys and values that grows by a token at a time."""
    shape = transformers.LlamaConfig(
        hidden_size=1024, intermediate_size=2816, num_hidden_layers=4, num_attention_heads=16
    )
    model = transformers.LlamaForCausalLM(shape).bfloat16().eval()
    greedy = {"min_new_tokens": 40, "max_new_tokens": 40, "do_sample": False, "pad_token_id": 0}
    total = 0
    for _ in range(3):
        rows = random.randint(8, 48)
        total += model.generate(random_text(rows, (100, 900)), **greedy).sum().item()
    return total


def segment_varsize_infer() -> float:
    """Images of another size each time."""
    model = models.segmentation.deeplabv3_resnet50(weights=None, weights_backbone=None).eval()
    total = torch.zeros(())
    with torch.no_grad():
        for _ in range(20):
            size = random.randint(300, 1100), random.randint(300, 1400)
            total += model(torch.randn(2, 3, *size))["out"].mean()
    return float(total.item())


def streams_infer() -> float:
    """Batches of four sizes, which take turns on eight streams."""
    model = models.resnet18().eval()
    streams = [torch.cuda.Stream() for _ in range(8)]
    torch.cuda.synchronize()
    means = []
    for stream in streams * 8:
        with torch.no_grad(), torch.cuda.stream(stream):
            batch = random.choice([8, 16, 32, 64])
            means.append(model(torch.randn(batch, 3, 320, 320)).mean())
    torch.cuda.synchronize()
    return float(torch.stack(means).sum().item())


JOBS = [
    resnet50_train,
    gpt2_varlen_train,
    bert_checkpointed_train,
    llama_generate,
    segment_varsize_infer,
    streams_infer,
]
