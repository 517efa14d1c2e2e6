# The libraries whose headers deploy/gpu-node.sh takes to a node without a network.
channels:
  - conda-forge
dependencies:
  - cli11=2.7
  - fmt=12
  - nlohmann_json=3.12
