"""Training and scoring one transformer on one x86 core, with compiled loops in place of torch.

The mathematics is that of `roberta.network` and `adam`, which are the ones to read first. With a
hundred rows a step, torch spends most of its time laying weights out for each product, waiting for
memory, and passing over small tensors. The results differ by rounding only.
"""
