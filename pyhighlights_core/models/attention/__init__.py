"""The default model: attention over pretrained word vectors finds the evidence, and the answer is read off it."""
