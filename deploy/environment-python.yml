# What the Python package needs, for the quickstart's figures and for mypy.
channels:
  - conda-forge
dependencies:
  - python=3.14
  - grpcio=1
  - huggingface_hub
  - matplotlib-base=3
  - numpy=2
  - protobuf
  - tqdm=4
