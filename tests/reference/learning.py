"""Checks the transformer against timm and transformers, and Laplace against laplace-torch.

Usage: learning.py             at full size, with the ImageNet weights
       learning.py --fixtures  writes the small cases of the ordinary tests to tests/data/reference

This writes what the other programs find. The comparisons are in core/reference_test.cc.
"""

import copy
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import timm
import torch
import transformers
from huggingface_hub import hf_hub_download
from laplace import Laplace, marglik_training
from safetensors.torch import save_file
from torch.utils.data import DataLoader, TensorDataset

ROOT = Path(__file__).resolve().parents[2]
TIMM = "timm/swin_tiny_patch4_window7_224.ms_in1k"
MICROSOFT = "microsoft/swin-tiny-patch4-window7-224"
SMALL = {"patch": "2", "width": "4", "depths": "2,2,2", "heads": "1,2,2", "resize": "56"}


def save(path, tensors, **settings):
    save_file({k: v.detach().clone().contiguous() for k, v in tensors.items()}, path, settings)


def randomised(model):
    """With every weight in play, and exact in half precision."""
    for name, weights in model.named_parameters():
        centre = 1 if "norm" in name and name.endswith("weight") else 0
        weights.data = (centre + 0.3 * torch.randn_like(weights)).half().float()
    return model


def small_swins(folder):
    shape = {"patch_size": 2, "embed_dim": 4, "depths": (2, 2, 2), "num_heads": (1, 2, 2)}
    first = randomised(timm.models.SwinTransformer(img_size=56, num_classes=2, **shape))
    save(folder / "timm.safetensors", first.state_dict())
    config = transformers.SwinConfig(image_size=56, **shape)
    second = randomised(transformers.SwinForImageClassification(config))
    with tempfile.TemporaryDirectory() as saved:
        second.save_pretrained(saved)
        shutil.copyfile(Path(saved) / "model.safetensors", folder / "transformers.safetensors")
    return first, second.swin


def imagenet_swins(folder):
    for name, file in ((TIMM, "timm"), (MICROSOFT, "transformers")):
        (folder / f"{file}.safetensors").symlink_to(hf_hub_download(name, "model.safetensors"))
    first = timm.create_model(f"hf-hub:{TIMM}", pretrained=True)
    return first, transformers.SwinModel.from_pretrained(MICROSOFT)


def write_swins(folder, small):
    first, second = (model.eval() for model in (small_swins if small else imagenet_swins)(folder))
    side = 56 if small else 224
    images = torch.randn(2, side, side)
    colour = images[:, None].expand(-1, 3, -1, -1)
    features = first.forward_head(first.forward_features(colour), pre_logits=True)
    direction = torch.randn_like(features)
    (features * direction).sum().backward()
    expected = {"timm": features, "transformers": second(colour).pooler_output}
    expected |= {"images": images, "direction": direction}
    save(folder / "swin.safetensors", expected, **(SMALL if small else {"resize": "224"}))

    # Laid out as weights are, whose three colours ksztau adds up.
    gradients = {k: v.grad for k, v in first.named_parameters() if v.grad is not None}
    gradients["patch_embed.proj.weight"] /= 3
    save(folder / "gradients.safetensors", gradients)

    def one_stage_earlier(name):
        return re.sub(r"(\d)(?=\.downsample)", lambda stage: str(int(stage[0]) - 1), name)

    if small:
        old = {one_stage_earlier(k): v.half() for k, v in first.state_dict().items()}
        save(folder / "old_timm_fp16.safetensors", old)


def new_head(widths):
    layers = []
    for inputs, outputs in zip(widths, [*widths[1:], 1], strict=True):
        layers += [torch.nn.Linear(inputs, outputs), torch.nn.ReLU()]
    return torch.nn.Sequential(*layers[:-1])


def named(head, prefix):
    return {f"{prefix}.{i}": weights for i, weights in enumerate(head.parameters())}


def new_problem(widths, maps):
    x = torch.randn(maps, widths[0])
    y = torch.tanh(x[:, :3].sum(1, keepdim=True)) + 0.3 * torch.randn(maps, 1)
    return new_head(widths), x, y, DataLoader(TensorDataset(x, y), batch_size=16)


def write_laplace(folder, widths, maps):
    torch.set_default_dtype(torch.float64)
    head, x, y, loader = new_problem(widths, maps)
    others = torch.randn(8, widths[0])
    precisions = torch.exp(torch.randn(2 * len(widths)))
    precisions[-2] = precisions[-1]  # Its last-layer forms take no prior for each tensor.
    noise = torch.tensor(0.4)
    found = {"x": x, "y": y[:, 0], "others": others, "precisions": precisions, "noise": noise}
    for layers, subset, prior in (
        ("all", "all", precisions),
        ("last", "last_layer", precisions[-1]),
    ):
        for structure in ("full", "kron", "diag"):
            options = {"prior_precision": prior, "sigma_noise": noise}
            laplace = Laplace(copy.deepcopy(head), "regression", subset, structure, **options)
            laplace.fit(loader)
            found[f"{layers}.{structure}.evidence"] = laplace.log_marginal_likelihood()
            found[f"{layers}.{structure}.variance"] = laplace(others)[1].flatten()
    hidden = ",".join(map(str, widths[1:]))
    save(folder / "laplace.safetensors", found | named(head, "first"), head=hidden)
    torch.set_default_dtype(torch.float32)


def write_online(folder, widths, maps):
    head, x, y, loader = new_problem(widths, maps)
    found = {"x": x, "y": y[:, 0]} | named(head, "first")
    for ours, theirs in (("tensor", "layerwise"), ("scalar", "scalar")):
        laplace, best, losses, _ = marglik_training(
            copy.deepcopy(head),
            loader,
            likelihood="regression",
            hessian_structure="full",
            optimizer_kwargs={"lr": 3e-3},
            n_epochs=20,
            lr_hyp=0.03,
            prior_structure=theirs,
            n_epochs_burnin=3,
            n_hypersteps=10,
        )
        found[f"{ours}.evidence"] = -torch.tensor(losses[9::10])
        found[f"{ours}.precisions"] = laplace.prior_precision.expand(2 * len(widths))
        found[f"{ours}.noise"] = laplace.sigma_noise
        found[f"{ours}.outputs"] = best(x)[:, 0]
    settings = {"epochs": "20", "burn_in": "3", "lr": "3e-3", "lr_hyp": "0.03", "dropout": "0"}
    save(folder / "online.safetensors", found, head=",".join(map(str, widths[1:])), **settings)


def write(folder, small):
    torch.manual_seed(1)
    write_swins(folder, small)
    problem = ((5, 7, 4), 48) if small else ((24, 16, 16), 320)
    write_laplace(folder, *problem)
    write_online(folder, *problem)


def main():
    if sys.argv[1:] == ["--fixtures"]:
        return write(ROOT / "tests/data/reference", small=True)
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder), small=False)
        command = [ROOT / "build/tests/learning_test", "--gtest_filter=Reference.*"]
        return subprocess.run(command, env=os.environ | {"KSZTAU_REFERENCE": folder}).returncode


if __name__ == "__main__":
    sys.exit(main())
