# Versions are pinned, builds are not: with an NVIDIA driver the solver takes CUDA builds.
name: vos
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12  # Detectron2's builds stop at 3.13, and that one has an older PyTorch
  - detectron2=0.6
  - pytorch=2.10
  - torchvision=0.25
  - numba=0.68
  - numpy=2.5
  - scipy=1.18
  - spacy=3.8
  - spacy-model-en_core_web_sm=3.8
  - h5py=3
  - platformdirs=4
  - pycocotools=2.0
  - scikit-learn=1.9
  - libblas=*=*mkl  # otherwise the solver may take PyTorch's slower generic build
  - pip
  - pip:
      - av==19.2.*
      - opencv-python-headless==5.1.*
      - transformers==5.27.*
      - triton==3.6.*  # PyTorch's own version
      - gradio==6.34.*
      - import-linter==2.18.*
      - mypy==2.5.*
      - pytest==9.2.*
      - ruff==0.17.*
