"""The five models on NVIDIA Triton: its repository, the code that it runs, and its client."""
