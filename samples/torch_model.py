"""Feeds a tiny, untrained PyTorch model with developed frames: python torch_model.py samples/shots"""

import sys

import torch

import rigpipe

DEVELOP = "wb 1.9,1,1.4 | demosaic | gamma srgb | resize 224x224"

nn = torch.nn
model = nn.Sequential(nn.Conv2d(3, 8, 5, stride=4), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten())

with torch.no_grad():
    for frames in rigpipe.open(sys.argv[1:], DEVELOP, bayer="rggb", bits=12, depth="f32"):
        # from_dlpack copies nothing: the frames stay where the pipeline left them.
        batch = torch.stack([torch.from_dlpack(frame) / frame.white for frame in frames.values()])
        features = model.to(batch.device)(batch.permute(0, 3, 1, 2))
        for camera, image, row in zip(frames, batch, features, strict=True):
            print(f"{camera} on {batch.device}: mean {image.mean():.4f}, features", *row.tolist())
