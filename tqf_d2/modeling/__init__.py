"""The Triple Query Former. `tqf.py` joins the parts; only it needs Detectron2.

Shape letters, for every module here:
    S: sentences    W: text tokens       T: frames             C: channels    H: heads
    N: object tokens per frame (N_A)     I: intra-frame queries (N_I)
    E: inter-frame queries, and tracks per sentence (N_E)      G: tracked grid points
    h, w: the size of a feature map
"""
