"""Times learning_bench beside the Python stack, on all of this machine's cores.

Usage: against_pytorch.py [inference] [finetune] [online] [posterior]    by default all
"""

import collections
import copy
import os
import statistics
import subprocess
import sys
import tempfile
import time

import timm
import torch
from huggingface_hub import hf_hub_download
from laplace import marglik_training
from torch.utils.data import DataLoader, TensorDataset

WEIGHTS = "timm/swin_tiny_patch4_window7_224.ms_in1k"
ROUNDS = 5
CORES = len(os.sched_getaffinity(0))


def ours(*words):
    output = subprocess.check_output(["learning_bench", *map(str, words)], text=True)
    return [float(number) for number in output.split()]


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def median_seconds(work):
    """As learning_bench does, after a first run."""
    work()
    times = []
    while len(times) < 3 or sum(times) < 3:
        times.append(seconds(work))
    return statistics.median(times)


def new_swin():
    return timm.create_model(f"hf-hub:{WEIGHTS}", pretrained=True, num_classes=0, drop_path_rate=0)


def new_head(*widths):
    layers = []
    for inputs, outputs in zip((768, *widths), (*widths, 1), strict=True):
        layers += [torch.nn.Linear(inputs, outputs), torch.nn.ReLU()]
    return torch.nn.Sequential(*layers[:-1])


def peers_at_inference(swin, images):
    # After PyTorch, or these would load a libstdc++ that is too old for it.
    import onnxruntime
    import openvino

    torch._inductor.config.freezing = True
    compiled = torch.compile(copy.deepcopy(swin).bfloat16(), dynamic=False)
    with tempfile.TemporaryDirectory() as folder:
        file = f"{folder}/swin.onnx"
        torch.onnx.export(swin, (images,), file, input_names=["images"], verbose=False)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = CORES
        session = onnxruntime.InferenceSession(file, options)
        # By default it takes bf16 where the processor has it.
        request = openvino.compile_model(file, "CPU").create_infer_request()
    return {
        "timm fp32": lambda: swin(images),
        "torch.compile bf16": lambda: compiled(images.bfloat16()),
        "ONNX Runtime": lambda: session.run(None, {"images": images.numpy()}),
        "OpenVINO": lambda: request.infer([images.numpy()]),
    }


@torch.no_grad()
def inference():
    """They take turns, so that a machine's slow spells fall on all alike."""
    swin = new_swin().eval()
    for batch in (1, 16):
        peers = peers_at_inference(swin, torch.randn(batch, 3, 224, 224))
        times = collections.defaultdict(list)
        for _ in range(ROUNDS):
            for precision in ("fp32", "bf16"):
                times[f"ksztau {precision}"] += ours("inference", batch, precision)
            for name, work in peers.items():
                times[name].append(median_seconds(work) / batch)
        for name, rounds in times.items():
            ratio = statistics.median(rounds) / statistics.median(times["ksztau bf16"])
            each = " ".join(f"{1e3 * one:6.1f}" for one in sorted(rounds))
            print(f"batch {batch:2}  {name:19}{each} ms an image; medians' ratio {ratio:.2f}")


def finetune():
    """The plain loop's epochs all cost the same, so it runs four of the 50."""
    swin, head = new_swin().requires_grad_(False), new_head(95, 210, 202)
    learning = torch.nn.ModuleList([swin.layers[3].blocks, swin.norm, head]).requires_grad_(True)
    optimiser = torch.optim.Adam(learning.parameters(), lr=1e-4, weight_decay=6.56e-3)
    images, targets = torch.randn(80, 3, 224, 224), torch.randn(80, 1)

    def epoch():
        for batch in torch.randperm(64).split(32):
            optimiser.zero_grad()
            torch.nn.functional.mse_loss(head(swin(images[batch])), targets[batch]).backward()
            optimiser.step()
        with torch.no_grad():
            head(swin(images[64:]))

    plain = 50 * median_seconds(epoch)
    (found,) = ours("finetune", hf_hub_download(WEIGHTS, "model.safetensors"), 50)
    print(f"50 epochs: PyTorch {plain:.0f} s, ksztau {found:.1f} s, {plain / found:.1f} times")


def online():
    loader = DataLoader(TensorDataset(torch.randn(700, 768), torch.randn(700, 1)), batch_size=16)
    options = {"likelihood": "regression", "hessian_structure": "full", "n_hypersteps": 10}

    def train(burn_in):
        marglik_training(new_head(8, 8), loader, n_epochs=1, n_epochs_burnin=burn_in, **options)

    # It ends with one more fit, which is all that is left of the second run, besides 44 steps.
    peer = seconds(lambda: train(0)) - seconds(lambda: train(2))
    (found,) = ours("online", "8,8")
    print(f"768-8-8-1: laplace-torch {peer:.1f} s, ksztau {found:.3f} s, {peer / found:.0f} times")
    print(f"768-32-64-1: ksztau {ours('online', '32,64')[0]:.3f} s")


def posterior():
    print("The full posterior of 768-95-210-202-1: {:.2f} s, {:.2f} GiB".format(*ours("posterior")))


if __name__ == "__main__":
    for part in (inference, finetune, online, posterior):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
