# The outside programs that learning.py here and ../bench/against_pytorch.py compare ksztau with.
channels:
  - conda-forge
dependencies:
  - python
  - pytorch-cpu>=2.10
  - torchvision
  - timm
  - transformers
  - gxx  # For torch.compile.
  - pip
  - pip:
      - laplace-torch==0.2.3
      - onnx
      - onnxruntime
      - onnxscript
      - openvino
