"""Network parts. All but `backbones` are plain PyTorch."""
