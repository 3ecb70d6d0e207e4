"""Five training steps of ResNet-50 at batch 64, timed with the context's start: the job on which
explain.py measures what recording costs.
"""

import time

import torch
from torchvision import models


def main() -> None:
    start = time.perf_counter()
    model = models.resnet50().cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    for _ in range(5):
        with torch.autocast("cuda", torch.bfloat16):
            loss = model(torch.randn(64, 3, 224, 224, device="cuda")).float().square().mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    torch.cuda.synchronize()
    print(f"five steps took {time.perf_counter() - start:.3f} s", flush=True)


if __name__ == "__main__":
    main()
