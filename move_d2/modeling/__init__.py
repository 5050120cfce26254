"""The Decoupled Motion-Appearance network. `dma.py` joins the parts; only it needs Detectron2.

Shape letters, for every module here:
    V: clips       T: frames       R: regions (a clip's objects of one class, or a predicted mask)
    N: ways        K: shots        P: prototypes       S: steps of a motion's course
    C: channels    M: motion channels                  h, w: the size of a feature map

Feature maps are [..., T, h, w, C], with the channels last.
"""
