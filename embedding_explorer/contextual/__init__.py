"""ELMo, BERT and pretrained encoders: the only package that uses PyTorch."""
