from setuptools import find_packages, setup

COMMANDS = {"train": "train_net"} | {
    name: name for name in ("ablate", "app", "benchmark", "dataset", "model", "search", "segment")
}

setup(
    name="vos-d2",
    version="0.2.0",
    description="Find objects in video by how they move: a Detectron2 project extension",
    python_requires=">=3.12",  # as in environment.yml
    packages=[
        *find_packages(include=["vos_d2*", "tqf_d2*", "move_d2*"]),
        "vos_tools",
        "vos_tools.ablation",
        "vos_tools.timing",
    ],
    package_dir={"vos_tools": "tools"},  # Detectron2 already installs a package called `tools`
    package_data={"vos_d2.model_zoo": ["configs/**/*.yaml", "checkpoints/*.pth"]},
    # Detectron2 is not on PyPI, and has to match the PyTorch that is already installed.
    install_requires=[
        "av>=14",
        "filelock",
        "h5py",
        "numba>=0.60",
        "opencv-python-headless>=4.8",
        "pillow>=10.1",
        "platformdirs",
        "pycocotools>=2.0.8",
        "scipy>=1.11",
        "spacy>=3.8",
        "tensorboard",
        "torch>=2.5",
        "tqdm",
        "transformers>=5.17,<6",
    ],
    extras_require={"app": ["gradio>=6"], "plot": ["scikit-learn>=1.3"]},
    entry_points={
        "console_scripts": [
            f"vos-{name} = vos_tools.{module}:main" for name, module in COMMANDS.items()
        ]
    },
)
