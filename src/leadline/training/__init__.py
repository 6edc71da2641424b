"""Training and export of networks. The only importer of PyTorch."""
